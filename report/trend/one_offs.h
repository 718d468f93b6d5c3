/* One or two steps that dwarf every other change are events, and no part of the trend. */
#pragma once

#include "report/stats/curve.h"

typedef struct {
    size_t count, at[2]; /* each lies between the points on either side of its own */
    double fallen;       /* how much those that went down gave back */
} one_offs;

/* Closes them in place. The curve has at most CURVE_MOST_FITTED. */
one_offs one_offs_remove(curve c, bool downward_too);
