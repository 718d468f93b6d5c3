/* Shapes that keep growing compete with shapes that level off. */
#pragma once

#include "report/stats/ar1.h"
#include "report/trend/one_offs.h"

/* Progress runs from 0 to 1 over the run. The shape is progress to a power (its logarithm for
 * power 0), held level before `from` and after `to`. */
typedef struct {
    double power, from, to;
    ar1_fit fit; /* its deviance includes a charge for each free corner */
} shape;

typedef struct {
    shape flat, line;
    shape growing, settling; /* the best of each kind; the line is among the growing */
} shape_contest;

/* `closed` are the steps that were taken out of the window. */
shape_contest shapes_compete(curve window, double resolution, one_offs closed);
double shape_at(const shape *s, double progress);
