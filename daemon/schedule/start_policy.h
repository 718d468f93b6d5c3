/* When one of the daemon's sessions starts a run. No clock: times are the caller's, in Unix time.
 *
 * A session that runs around the clock has the local days for its windows, but they end no run. */
#pragma once

#include "config/file.h"
#include "daemon/schedule/calendar.h"

typedef enum {
    ROTA_READY,
    ROTA_DONE, /* the rest are until the next window */
    ROTA_STOPPED,
    ROTA_GAVE_UP,
} rota_state;

typedef struct {
    calendar calendar;
    bool around_the_clock, restarts;
    int64_t max_restarts;
    bool watches;

    window window;
    double looked_at;
    rota_state state;
    int64_t lives, failures; /* in this window */
    double pause_s, paused_until;
} rota;

rota rota_new(const session_config *config, double now);
/* Moves on to the next window when it is time, and then returns true. Call it only between runs. */
bool rota_advance(rota *r, double now);
double rota_next_start(const rota *r, double now); /* now, if a run is due */

/* Bends the settings of a run that starts now to the window. */
void rota_fit(const rota *r, session_settings *settings, double now);
bool rota_is_overdue(const rota *r, double now); /* for the run under way */

void rota_note_refusal(rota *r, double now); /* the run could not start */
void rota_note_end(rota *r, const pl_run *run, double now);
/* The session's latest run from before this daemon, so that a night is not done twice. */
void rota_note_history(rota *r, const pl_run *run);
/* Takes back a stop, a surrender or a pause. */
void rota_resume(rota *r);
