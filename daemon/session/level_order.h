/* Foresees the next level of a target that drives itself. It names a level only at its cycle's end,
 * too late for the blocks that were born in it. */
#pragma once

#include "store/base/index.h"

/* Empty when zeroed. */
typedef struct {
    pl_index numbers;
    PL_LIST(struct rotation_level {
        char *name;
        uint32_t next; /* or PL_NONE */
    }) levels;
    uint32_t latest;
    size_t confirmed; /* how often a level was followed by the same one as before */
    bool irregular;
} rotation;

/* Takes the level that just ended. Returns the next one, or NULL unless the order has always been
 * the same. */
const char *rotation_next(rotation *r, const char *ended);
void rotation_clear(rotation *r);
