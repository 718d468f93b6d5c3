/* The inside of a session, shared by the files that make it up:
 *
 *   session.c    what its owner can ask of it
 *   launch.c     starting the target, or attaching to it
 *   host.c       what a scenario can ask of it
 *   readings.c   when readings are taken, and what follows from each
 *   shutdown.c   how it comes to an end */
#pragma once

#include "daemon/session/budgets.h"
#include "daemon/session/endings.h"
#include "daemon/session/level_order.h"
#include "daemon/session/live_analysis.h"
#include "daemon/session/replay.h"
#include "daemon/session/session.h"
#include "daemon/session/target.h"
#include "daemon/session/target_log.h"

typedef enum {
    SESSION_RUNNING,
    SESSION_WINDING_DOWN, /* asked to stop; the cycle under way may finish */
    SESSION_SETTLING,     /* something failed; waiting a moment for the true cause to show */
    SESSION_CONCLUDED,    /* the ending is decided; last readings and snapshots */
    SESSION_TEARING_DOWN,
    SESSION_STOPPING, /* the target */
    SESSION_COMMITTING,
    SESSION_ENDED,
} session_phase;

struct session {
    uv_loop_t *loop;
    store_writer *writer;
    uint64_t losses_before; /* the writer's, when the session began */
    session_settings settings;
    session_listener listener;
    session_phase phase;
    pl_run run;
    pl_end asked_end;
    ending ending;
    bool hurried; /* asked to stop twice */

    drive *drive;
    scenario *scenario;
    /* From the launch on. Those that do not apply stay NULL. */
    target *target;
    target_log *log;
    heap_probe *probe;
    snapshots *snapshots;
    store_recorder *recorder;
    sampler *sampler;
    looks *looks;

    uv_timer_t tick, deadline, reply; /* readings; the next change of phase; a late answer */
    uv_timer_t glance;                /* snapshots between readings */
    uv_poll_t calls;
    bool polling_calls;
    int open_handles;
    pl_error commit_failure;

    clock_reading start, latest_tick;
    double until_unix_s; /* or 0 */

    bool ready, has_cycles, drives_itself, cycle_open, next_cycle_due;
    int32_t cycle; /* the latest begun */
    double step_began_s, longest_cycle_s;
    char *level, *phase_name;
    rotation rotation;

    pid_t pid, largest_pid;
    bool had_company; /* the largest process was not alone once start-up was over */
    double private_bytes;
    budget_list budgets;
    pl_verdict verdict;
    char *reason;
    pl_index series_names;
    PL_LIST(struct session_series) series;
};

static inline double session_time_s(const session *s)
{
    return run_clock_elapsed_s(&s->start);
}

static inline bool session_is_live(const session *s)
{
    return s->phase < SESSION_CONCLUDED;
}

bool launch_check(const session_settings *settings, pl_error *err);
bool launch_target(session *s, const scenario_launch *launch, pl_error *err);

scenario_host host_of(session *s);

typedef enum {
    FOR_INTERVAL,
    FOR_CYCLE,
    FOR_TARGETS_CYCLE,
    FOR_SCRIPT,
    FOR_USER,
    FOR_BUDGET
} purpose;

bool readings_begin(session *s, pid_t root, pl_error *err);
void readings_request(session *s, purpose why, snapshot_wish snapshot, const char *label);
void readings_stamp_births(session *s); /* with the level and phase */
void readings_begin_cycle(session *s, int32_t number);
/* call is the target's own plateau_cycle, or NULL for a cycle of the scenario. */
void readings_end_cycle(session *s, const heap_call *call);
void readings_take_calls(session *s);
void readings_raise_alert(session *s, pl_alert_kind kind, bool firing, const char *series,
                          const char *message);

/* The planned end has come, or the user asks. */
void shutdown_ask(session *s, pl_end asked);
/* The target or the scenario has failed, and the other may be about to. */
void shutdown_suspect(session *s, const ending *suspected);
void shutdown_conclude(session *s, const ending *decided);
void shutdown_arm_deadline(session *s);
void shutdown_target_exited(session *s, int wait_status);
void shutdown_target_reaped(void *context, pid_t pid, int wait_status, bool others_remain);
void shutdown_target_gone(void *context);
void shutdown_scenario_finished(void *context);
