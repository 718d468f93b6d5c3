/* One like-for-like value for each cycle, with the levels' own sizes taken out. */
#pragma once

#include "report/stats/curve.h"
#include "report/trend/input.h"

typedef enum { CYCLE_ENDS, CYCLE_MEDIANS } cycle_sample;

/* x counts cycles. `out` has room for a point for each reading. Empty if the readings do not
 * come in cycles, or the cycles stopped well before the readings did. */
curve rotation_curve(const trend_input *input, cycle_sample sample, curve_point *out);
