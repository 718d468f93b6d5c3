/* How fast a leak grows, and since when. */
#pragma once

#include "report/trend/window.h"

/* Rates are per unit of the view's x. */
typedef struct {
    double rate, low, high; /* the present rate, with its 95% interval */
    size_t onset;           /* the point of the view from which it has held */
    bool accelerating;
} rate_estimate;

/* A straight line through the whole window. */
rate_estimate rate_of_window(const trend_window *w);
/* For growth in uneven bursts, which says less about the next burst than its line suggests. */
rate_estimate rate_of_staircase(const trend_window *w);
rate_estimate rate_of_steady_leak(const trend_window *w, double resolution);
