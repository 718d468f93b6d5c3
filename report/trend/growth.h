/* How fast a leak grows, and since when. */
#pragma once

#include "report/trend/evidence.h"

/* Rates are per unit of the view's x. */
typedef struct {
    double rate, low, high; /* the present rate, with its 95% interval */
    size_t onset;           /* the point of the view from which it has held */
    bool accelerating;
} growth;

/* A straight line through the whole of the evidence's stretch. */
growth growth_of_window(const evidence *e);
/* For growth in uneven bursts, which says less about the next burst than its line suggests. */
growth growth_of_staircase(const evidence *e);
growth growth_of_steady_leak(const evidence *e, double grain);
