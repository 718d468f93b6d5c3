/* The messages between a script and the session that runs it. They are plain data, since the
 * script may be in another process. */
#pragma once

#include "store/base/os/regex.h"
#include "store/model/run.h"
#include "store/model/script.h"

enum { PROGRAM_TARGET = 1 }; /* the first that is measured; others have higher numbers */

/* Each kind names the fields that it uses. */
typedef enum {
    /* To the host, which answers before any more of the script runs. */
    HOST_LAUNCH,        /* command (empty: the command line's), environment, name: its role or NULL,
                           text: its directory or NULL, flag: a terminal. Gives the program's number */
    HOST_LAUNCH_HELPER, /* the same, but not measured */
    HOST_PID,           /* program. Gives its id, or 0 */
    HOST_WRITE,         /* program, text: perhaps empty. Gives how much waits to be sent */
    HOST_SIGNAL,        /* program, number */
    HOST_STOP,          /* program */
    HOST_CYCLE_BEGAN,   /* number */
    HOST_LEVEL,         /* name */
    HOST_PHASE,         /* name */
    HOST_SNAPSHOT,      /* name. Gives whether SCRIPT_SNAPSHOT_TAKEN will follow */
    HOST_SYNC,          /* does nothing */

    /* To the host, without an answer. */
    HOST_READY,       /* flag: there are cycles to run */
    HOST_CYCLE_ENDED, /* SCRIPT_NEXT_CYCLE or SCRIPT_FINISH follows the reading */
    HOST_GAUGE,       /* name, value, number: its unit, flag: it decides */
    HOST_MARK,        /* name */
    HOST_ACTION,      /* as pl_action: number, name, text; program: whose output it awaits, or 0 */
    HOST_WINDOW,      /* program, name: a request of scenarios/window, text; number, value: x, y */
    HOST_FAILED,      /* for good. number: PL_END_ERROR, _HUNG or _STOPPED; text; flag: it was a
                         fail pattern, which stands even if the target then dies */
    HOST_FINISHED,    /* the answer to SCRIPT_FINISH */

    /* To the script. */
    SCRIPT_START, /* its top level and setup(). environment: for its shell commands */
    SCRIPT_NEXT_CYCLE,
    SCRIPT_OUTPUT,       /* program, number: stream 1 or 2, text */
    SCRIPT_PROGRAM_GONE, /* program */
    SCRIPT_SNAPSHOT_TAKEN,
    SCRIPT_WINDOW_DONE, /* name: "done", "wait" or "error"; text: the cause */
    SCRIPT_FINISH,      /* abandons the step under way. flag: then run teardown() */

    /* Only between the two processes. */
    WORKER_ANSWER, /* flag: success; number, or text: the cause */
    WORKER_ALIVE,
    WORKER_FINISHING,
    WORKER_CLOSE,
    MESSAGE_KINDS
} message_kind;

/* Borrows all that it points to. A zero byte follows the text, unless it is SCRIPT_OUTPUT's. */
typedef struct {
    message_kind kind;
    int32_t program;
    int64_t number;
    double value;
    bool flag;
    const char *name;
    span text;
    pl_strings command, environment;
} scenario_message;

typedef struct {
    void *context;
    bool (*call)(void *context, const scenario_message *message, int64_t *result, pl_error *err);
} scenario_host;

static inline bool message_wants_answer(message_kind kind)
{
    return kind <= HOST_SYNC;
}

span span_of_text(const char *text); /* accepts NULL */
