/* What each cycle added to a series. */
#pragma once

#include "store/model/recording.h"

/* Levels that came often enough to be measured are numbered from 0, as "kinds" of cycle. */
#define STEPS_MAX_KINDS 100

typedef struct {
    double growth, seconds;
    uint32_t kind;
    uint32_t loaded, unloaded; /* the kinds in memory after and before: idling changes none */
    bool follows;              /* the step before it in the list is that of the previous cycle */
} level_step;

typedef struct {
    PL_LIST(level_step) steps;
    PL_LIST(uint32_t) levels; /* of each kind; PL_NONE for the cycles that named none */
    uint32_t idle;            /* the kind of the control cycles, or PL_NONE */
} level_steps;

/* Leaves out each level's first load, which fills caches, and all but the latest cycles of a very
 * long run. */
level_steps steps_collect(const pl_recording *recording, const pl_readings *readings,
                          double from_s);
void steps_clear(level_steps *all);
