/* A container that is only appended to grows in jumps, each larger and later by the same factor. */
#pragma once

#include "report/stats/curve.h"

/* What the container gains per unit of x, if the curve ends in such jumps and the next is not
 * overdue; else 0. */
double doubling_rate(curve c, double least_rise);
/* The sum of its last jumps, if at least so many could be such a container's and the next is not
 * long overdue; else 0. */
double doubling_so_far(curve c, double least_rise, size_t fewest, size_t most_factor);
