/* What each call stack holds at the end, or gained after warm-up. */
#pragma once

#include "store/model/profile.h"

/* The first snapshot at or after the end of warm-up, but not the last; PL_NONE if there is only
 * one, so that everything counts as growth. */
uint32_t growth_baseline(const pl_profile *profile, double warm_up_s);
/* From the baseline to the last snapshot; with PL_NONE, all that it holds. */
pl_usage growth_of(const pl_stack *stack, uint32_t baseline);
