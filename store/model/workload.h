/* What a run launches and how it drives it: all that a replay repeats. */
#pragma once

#include <stdint.h>

#include "store/base/memory.h"

typedef enum { PL_UNSET, PL_OFF, PL_ON } pl_switch;

/* Owns its strings. What was not given is NULL, empty, NAN, PL_UNSET, or -1 for the seed. */
typedef struct {
    pl_strings command;     /* may be empty when the script launches the target */
    pl_strings environment; /* NAME=VALUE, for the target alone */
    char *directory;
    pl_switch pty;
    char *display; /* the size of a virtual one, as "1280x1024" */

    char *script_path, *script_source; /* without them, a built-in script acts on the flags */
    pl_strings parameters;             /* NAME=VALUE */
    int64_t seed;

    char *ready, *send, *expect, *fail, *cycle_command, *key;
    pl_strings levels;
    double hold_s, timeout_s;
} pl_workload;

/* In the order in which they are stored. */
#define PL_WORKLOAD_TEXTS(w)                                                                       \
    {                                                                                              \
        &(w)->script_path, &(w)->script_source, &(w)->ready, &(w)->send, &(w)->expect, &(w)->fail, \
            &(w)->cycle_command, &(w)->directory, &(w)->key, &(w)->display                         \
    }
#define PL_WORKLOAD_LISTS(w)                                             \
    {                                                                    \
        &(w)->command, &(w)->levels, &(w)->environment, &(w)->parameters \
    }

pl_workload pl_workload_empty(void);
/* Copies into w what it was not given. Assignments add up, and those of w come last. */
void pl_workload_inherit(pl_workload *w, const pl_workload *from);
pl_workload pl_workload_copy(const pl_workload *w);
void pl_workload_clear(pl_workload *w);
