/* The processes of a run that have crashed or failed: their events, their alerts, and what they
 * make of its ending. Several sources may tell of one crash, each with a part of the facts. */
#pragma once

#include "daemon/session/crash_stack.h"
#include "daemon/session/monitor.h"

typedef struct crash_log crash_log;

typedef enum {
    CRASH_WHEN_STOPPED, /* in answer to our own signal */
    CRASH_ALLOWED,      /* by --allow-crashes */
    CRASH_FAILS_RUN,
} crash_weight;

typedef struct {
    int pid;
    const role *role;
    const char *program; /* or NULL */
    const char *what;    /* "died of SIGSEGV" */
    crash_weight weight;
    bool passed_on;    /* it may be a wrapper that repeats its child's crash */
    bool ends_run;     /* so the ending tells of it */
    bool exited;       /* by itself, but too early or with a failing status */
    pl_profile *stack; /* as in heap_call, and taken over; or NULL */
} crash_facts;

crash_log *crash_log_open(uv_loop_t *loop, run_record *record, monitor *m,
                          const target *t); /* borrows */
/* Returns how many there have been, or 0 if this one was known. */
size_t crash_log_add(crash_log *log, const crash_facts *facts);
/* Of a child that failed without a crash, which may be usual. The ending mentions it. */
void crash_log_add_failed_end(crash_log *log, int pid, const char *name, const process_exit *how);
void crash_log_add_unknown_end(crash_log *log, int pid);
/* Completes the ending at once, and calls done when all is recorded. The log is freed then. */
void crash_log_close(crash_log *log, ending *how, work_function *done, void *context);
