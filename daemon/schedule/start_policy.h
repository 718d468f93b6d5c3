/* When one of the daemon's sessions starts a run. No clock: times are the caller's, in Unix time.
 *
 * A session that runs around the clock has the local days for its windows, but they end no run. */
#pragma once

#include "config/file.h"
#include "daemon/schedule/calendar.h"

typedef enum {
    POLICY_READY,
    POLICY_DONE, /* the rest are until the next window */
    POLICY_STOPPED,
    POLICY_GAVE_UP,
} start_policy_state;

typedef struct {
    calendar calendar;
    bool around_the_clock, restarts;
    int64_t max_restarts;
    bool watches;

    time_window window;
    double checked_at;
    start_policy_state state;
    int64_t runs, failures; /* in this window */
    double pause_s, paused_until;
} start_policy;

start_policy start_policy_new(const session_config *config, double now);
/* Moves on to the next window when it is time, and then returns true. Call it only between runs. */
bool start_policy_advance(start_policy *p, double now);
double start_policy_next_start(const start_policy *p, double now); /* now, if a run is due */

/* Makes a run that starts now end with the window. */
void start_policy_limit_run(const start_policy *p, session_settings *settings, double now);
bool start_policy_is_overdue(const start_policy *p, double now); /* for the run under way */

void start_policy_note_failed_start(start_policy *p, double now); /* the run could not start */
void start_policy_note_end(start_policy *p, const pl_run *run, double now);
/* The session's latest run from before this daemon, so that a night is not done twice. */
void start_policy_note_history(start_policy *p, const pl_run *run);
/* Clears POLICY_STOPPED, POLICY_GAVE_UP and the pause between runs. */
void start_policy_resume(start_policy *p);
