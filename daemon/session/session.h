/* One soak of one target on the loop: launches or watches it, drives it, samples it, records it,
 * and looks at the findings as they grow. Many sessions can share a loop and a writer. */
#pragma once

#include <uv.h>

#include "config/settings.h"
#include "store/model/script.h"
#include "store/sqlite/writer.h"

typedef struct session session;

/* Borrows from the session. */
typedef struct {
    const pl_run *run; /* id 0 until committed; duration and cycles so far */
    int pid;
    const char *level;                   /* of the cycle under way, or NULL */
    double private_bytes;                /* NAN before the first reading */
    pl_verdict verdict;                  /* at the latest look */
    const char *reason;                  /* for it, or NULL */
    const struct session_series *series; /* the latest of each */
    size_t series_count;
} session_status;

struct session_series {
    char *name;
    pl_unit unit;
    double value;
    pl_verdict verdict;
    double rate_per_hour, time_to_limit_s; /* NAN when unknown */
};

/* All but ended may be NULL. They run on the loop, never from within a call to the session. */
typedef struct {
    void *context;
    void (*alert)(void *context, session *s, const pl_alert *alert);
    void (*snapshot_taken)(void *context, session *s, const char *label); /* by session_snapshot */
    void (*transcript)(void *context, const pl_action *action); /* kind "output" is the target's */
    /* The target is gone or let be, and the run is committed. Call session_free now or later. If
     * the run's id is still 0, nothing was stored, and its end_detail says why. */
    void (*ended)(void *context, session *s);
} session_listener;

typedef struct {
    uv_loop_t *loop;
    store_writer *writer;
    const session_settings *settings; /* copied */
    const char *command_line;         /* the shell line that repeats the run, or NULL */
    const char *replay_db;            /* where --replay finds its run; NULL: the writer's file */
    session_listener listener;
} session_setup;

/* Refuses what could not start: contradictions, a missing program, a pid that is not ours. */
bool session_check(const session_settings *settings, pl_error *err);
/* Bad settings fail here, before anything is stored. */
session *session_start(const session_setup *setup, pl_error *err);
/* Ends the run as PL_END_STOPPED or PL_END_COMPLETED. A second call stops waiting for the target.
 */
void session_stop(session *s, pl_end end);
void session_mark(session *s, const char *label);
bool session_snapshot(session *s, const char *label, pl_error *err); /* starts one */
session_status session_status_now(session *s);
void session_free(session *s);
