/* One soak of one target on the loop: launches or watches it, drives it, samples it, records it,
 * and judges it as it goes. Many sessions can share a loop and a writer. */
#pragma once

#include "config/settings.h"
#include "daemon/session/run_status.h"
#include "store/base/work/queue.h"
#include "store/model/script.h"
#include "store/sqlite/writer.h"

typedef struct session session;

/* All but ended may be NULL. They run on the loop, never from within a call to the session. */
typedef struct {
    void *context;
    void (*alert)(void *context, const pl_alert *alert);
    void (*snapshot_taken)(void *context, const char *label);   /* by session_snapshot */
    void (*transcript)(void *context, const pl_action *action); /* kind "output" is the target's */
    /* The target is gone or no longer watched, the run is committed, and the session is freed next.
     * If the run's id is still 0, nothing was stored, and its end_detail says why. */
    void (*ended)(void *context);
} session_listener;

typedef struct {
    uv_loop_t *loop;
    store_writer *writer;
    work_queue *analyses;             /* NULL: no verdict so far, and no growth alerts */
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
bool session_snapshot(session *s, const char *label, bool with_holders,
                      pl_error *err);  /* starts one */
const pl_run *session_run(session *s); /* its id is 0 until it is committed */
run_status session_status(session *s); /* a copy */
