/* Seeded series with known answers. */
#pragma once

#include "report/stats/thresholds.h"
#include "report/trend/trend.h"

#define CURVE_BASE (200 * PL_MIB)

/* Bytes above the base, as progress runs from 0 to 1. */
typedef double curve_shape(double progress);

void curves_seed(long seed);
double curves_uniform(void);
double curves_normal(void);

/* Readings of whole pages over ten hours, with this much noise. */
pl_readings curves_night(curve_shape *shape, size_t count, double noise);
trend_result curves_judge(const pl_readings *readings, trend_input input);

curve_shape curve_flat, curve_warm_up, curve_filled, curve_step, curve_sawtooth,
    curve_day_and_night, curve_purged;
/* Each of these gains 100 MiB in the ten hours, or as fast from its onset. */
curve_shape curve_linear, curve_late, curve_accelerating, curve_doubling, curve_bursts;
