/* Least squares for
 *
 *     growth = left behind by this level + its size - the previous level's size [+ rate * seconds]
 *
 * Noise in a reading enters two steps, with opposite signs, while a leak that varies enters one.
 * So the errors are taken as MA(1), with the strength that fits best. */
#pragma once

#include "report/levels/steps.h"

typedef struct {
    double value, error; /* the standard error; both NAN if unknown */
} estimate;

typedef struct {
    bool fitted;
    /* Sizes could be told from what is left behind. In a fixed rotation they cannot, and
     * left_behind is then each kind's mean step. */
    bool separable;
    size_t dof;
    estimate left_behind[STEPS_MAX_KINDS];
    estimate per_cycle;    /* the mean of those, by how often each came */
    estimate per_second;   /* with time only */
    double seconds_spread; /* with time only: how much durations vary apart from all else */
} steps_fit;

/* Fits the steps from `first` on. With time, idle cycles leave nothing behind of their own. */
steps_fit steps_regress(const level_steps *all, size_t first, bool with_time);
/* The same, but from each load of one kind to its next, with all the steps between them summed. */
steps_fit steps_regress_between(const level_steps *all, size_t first, uint32_t anchor);
