/* What it takes to repeat a run, and the journal of what was done. */
#pragma once

#include <stdint.h>

#include "store/base/memory.h"

/* The level of a control cycle, in which the target is left alone. */
#define PL_IDLE_LEVEL "idle"
#define PL_MOST_GAUGES 64 /* that one script can set */

/* Owns its strings. */
typedef struct {
    char *path;   /* for messages; NULL for the built-in script */
    char *source; /* NULL for the built-in script */
    int64_t seed;
    pl_strings parameters; /* NAME=VALUE */
} pl_script;

/* Borrows its strings. */
typedef struct {
    int32_t cycle;      /* 0 during setup, PL_NO_CYCLE during teardown */
    const char *kind;   /* send, shell, signal, level... */
    const char *detail; /* printable text */
} pl_action;
