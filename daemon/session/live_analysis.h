/* Looks at the findings of a live run, off the loop: for the verdict so far, and for alerts. */
#pragma once

#include <uv.h>

#include "report/alerting/alerting.h"
#include "store/sqlite/recorder.h"

typedef struct looks looks;

typedef struct {
    uv_loop_t *loop;
    store_writer *writer;
    store_recorder *recorder;
    double window_s;
    void *context;
    /* found is NULL if the run could not be read. Both are valid during the call. */
    void (*looked)(void *context, const findings *found, const pl_alerts *alerts);
} looks_options;

looks *looks_open(const looks_options *options);
/* Call it after each reading. It starts a look when one is due. */
void looks_offer(looks *l, const pl_run *run);
/* Takes one more look if asked to, frees l and calls closed. */
void looks_close(looks *l, bool look_again, void (*closed)(void *context));
