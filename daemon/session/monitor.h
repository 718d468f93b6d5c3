/* Measures a live run: decides when readings and snapshots are taken, counts the cycles, applies
 * the budgets and the guard, and raises the alerts. */
#pragma once

#include "daemon/session/run_record.h"
#include "daemon/session/run_status.h"
#include "daemon/target/target.h"

typedef struct monitor monitor;

typedef struct {
    void *context;
    void (*alert)(void *context, const pl_alert *alert);
    void (*cycle_due)(void *context);                         /* the scenario may begin the next */
    void (*snapshot_taken)(void *context, const char *label); /* NULL: the one for the script */
    bool (*is_last_cycle)(void *context);                     /* the one that is ending */
    void (*last_cycle_ended)(void *context);
    void (*failed)(void *context, const ending *failure);
    void (*watched_role_gone)(void *context, role *r);
    void (*crashing)(void *context, role *r, const heap_call *call); /* takes its stack */
    void (*clock_jumped)(void *context);
    void (*looked)(void *context, pl_verdict verdict, bool only_held); /* after monitor_look */
} monitor_listener;

/* It borrows all of these. */
typedef struct {
    uv_loop_t *loop;
    work_queue *analyses; /* NULL: no verdict so far, and no growth alerts */
    store_writer *writer;
    const session_settings *settings;
    run_record *record;
    target *target;
    monitor_listener listener;
} monitor_options;

monitor *monitor_open(const monitor_options *options);
bool monitor_add_program(monitor *m, const program *p, pl_error *err); /* one that is measured */
run_status monitor_status(monitor *m);                                 /* a copy */
progress_facts monitor_progress(const monitor *m);
char *monitor_place(const monitor *m); /* as cycles_place */
void monitor_alert_about_target(monitor *m, const char *format, ...) PL_PRINTF(2);
/* An ending if input has waited longer than this, or else none. */
ending monitor_check_input(monitor *m, double limit_s);
ending monitor_check_suspension(monitor *m);
ending monitor_check_wrappers(monitor *m); /* an ending if they had no program to run */
bool monitor_check_bounds(const monitor *m, pl_error *err); /* as pl_criteria_check_series */

/* From the scenario. */
void monitor_set_ready(monitor *m, bool scripted);
void monitor_begin_cycle(monitor *m, int32_t number);
void monitor_end_cycle(monitor *m);
void monitor_set_level(monitor *m, const char *name);
void monitor_set_phase(monitor *m, const char *name);
void monitor_set_gauge(monitor *m, const char *name, double value, pl_unit unit, bool decides);

bool monitor_snapshot(monitor *m, const char *label, bool for_script, snapshot_mode mode,
                      pl_error *err);
/* Judges the run as it would be judged if it ended after the cycle under way. The next one waits.
 */
void monitor_look(monitor *m);
bool monitor_can_look(const monitor *m);
void monitor_read_now(monitor *m, snapshot_mode snapshot);
void monitor_take_calls(monitor *m); /* from the probe */
bool monitor_saw_oom_kill(const monitor *m);

/* The steps of its end, in order. The first may be left out. */
void monitor_pause(monitor *m, bool target_died); /* no more readings by the clock */
void monitor_stop(monitor *m);                    /* no more cycles, calls or analyses */
void monitor_take_last_readings(monitor *m, work_function *done);
const char *monitor_breach(const monitor *m); /* the first budget that was broken, or NULL */
void monitor_finish_analysis(monitor *m, bool once_more, work_function *done);
void monitor_close(monitor *m); /* the loop frees it later */
