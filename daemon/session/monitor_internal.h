/* The inside of a monitor, for the files that implement it. */
#pragma once

#include "daemon/session/budgets.h"
#include "daemon/session/cycles.h"
#include "daemon/session/live_analysis.h"
#include "daemon/session/monitor.h"

typedef enum { FOR_INTERVAL, FOR_CYCLE, FOR_OWN_CYCLE, FOR_SCRIPT, FOR_USER, FOR_BUDGET } purpose;

typedef struct {
    role *role;
    store_recorder *recorder;
    snapshots *snapshots;
    budget_list budgets;
    double private_bytes;                          /* the latest known */
    double suspended_since_s, longest_suspended_s; /* the first is NAN while it runs */
    double read_at_s;                              /* the latest reading */
    double program_seen_s;                         /* the latest with more than wrappers */
    double only_wrappers_s;                        /* in all */
    bool had_program;
    size_t only_wrappers_readings;
    size_t at_start, launched; /* its programs when it was first read, and with those since */
    size_t launched_when_read;
    bool was_read_when_ready, told_unread;
} monitored_role;

struct monitor {
    const session_settings *settings;
    run_record *record;
    target *target;
    monitor_listener listener;
    uv_timer_t reading_timer, snapshot_timer;

    PL_LIST(monitored_role) roles;
    sampler *sampler;        /* NULL before the beginning, and from the last readings on */
    live_analysis *analysis; /* or NULL */
    cycle_tracker cycles;
    const role *cycling_role; /* whose calls of plateau_cycle count, or NULL */
    run_status status;
    char *breach; /* the first budget that was broken, in words */
    bool stopped, cycle_due;
    enum { NOT_LOOKING, LOOK_AFTER_CYCLE, LOOKING } look;
    work_function *step_done;
};

/* monitor.c */
void monitor_request(monitor *m, sample_request wanted);
void monitor_deliver_alert(monitor *m, const pl_alert *alert);

/* monitor_budgets.c */
void monitor_open_budgets(monitor *m, monitored_role *r);
void monitor_apply_budgets(monitor *m, const sample *taken); /* and the guard */
void monitor_report_breach(monitor *m, const sample *taken); /* of a FOR_BUDGET request */
void monitor_take_budget_call(monitor *m, monitored_role *r, const heap_call *call);
bool monitor_awaits_breach(const monitor *m);

/* monitor_programs.c */
void monitor_count_programs(void *context, size_t number, pl_measures *measures);
void monitor_note_wrappers(monitor *m, monitored_role *r, const tree_state *tree, double time_s);
void monitor_note_unread_programs(monitor *m, monitored_role *r, const tree_state *tree);
