/* What a script's steps leave in a recording. */
#pragma once

#include <stdint.h>

#define PL_IDLE_LEVEL "idle" /* of a control cycle, in which the target is left alone */
#define PL_MAX_GAUGES 64     /* that one script can set */

/* One step of a script. Borrows its strings. */
typedef struct {
    int32_t cycle;      /* 0 during setup, PL_NO_CYCLE during teardown */
    const char *kind;   /* send, shell, signal, level... */
    const char *detail; /* printable text */
} pl_action;
