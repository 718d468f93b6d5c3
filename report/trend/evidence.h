/* What the last stretch of a view says for and against growth. */
#pragma once

#include "report/trend/shapes.h"

typedef struct {
    const view *view;
    double share; /* of the run */
    track window;
    shape_contest shapes;
    double over_flat, over_settling;     /* deviance by which the best growing shape beats each */
    double rise;                         /* of the closest curve that never falls */
    double rises;                        /* in how many equal steps, in effect, that came */
    double quarters[4];                  /* the share of the rise in each quarter of the window */
    double give_back, earlier_give_back; /* the deepest fall in the window, and before it */
    fit_slope line;
} evidence;

/* False if the window holds too few points. Steps are counted in `stepped`, which has the same
 * x as the view. */
bool evidence_weigh(const view *v, const view *stepped, double share, evidence *out);
/* The growth per unit of x of a container that doubles whenever it is full, or 0. */
double evidence_of_doubling(track fine, double least_rise);
