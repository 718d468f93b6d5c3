/* One soak of one target on the loop: launches or watches it, drives it, samples it, records it,
 * and looks at the findings as they grow. Many sessions can share a loop and a writer. */
#pragma once

#include <uv.h>

#include "config/settings.h"
#include "store/writer.h"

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
    /* The target is gone or let be, and the run is committed. Call session_free now or later. */
    void (*ended)(void *context, session *s);
} session_listener;

typedef struct {
    uv_loop_t *loop;
    store_writer *writer;
    const session_settings *settings; /* copied */
    const char *command_line;         /* the shell line that repeats the run, or NULL */
    session_listener listener;
} session_setup;

/* Bad settings fail here, before anything is stored. */
session *session_start(const session_setup *setup, pl_error *err);
/* Ends the run as PL_END_STOPPED or PL_END_COMPLETED. A second call stops waiting for the target.
 */
void session_stop(session *s, pl_end end);
void session_mark(session *s, const char *label);
bool session_snapshot(session *s, const char *label, pl_error *err); /* starts one */
session_status session_status_now(session *s);
void session_free(session *s);
