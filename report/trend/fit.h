/* Regression on one column, with errors that remember the previous error (AR(1)). */
#pragma once

#include "report/trend/view.h"

#define FIT_MEMORIES 8 /* the strengths of that memory that are tried */

/* What all fits to the same points share. */
typedef struct {
    size_t count;
    double mean, y[VIEW_POINTS];
    double ones[FIT_MEMORIES], level[FIT_MEMORIES], total[FIT_MEMORIES], price[FIT_MEMORIES];
} fit_data;

typedef struct {
    double deviance;         /* -2 log likelihood, to a constant: lower is better */
    double intercept, slope; /* the slope is never negative */
} fit;

typedef struct {
    double slope, error; /* the standard error */
} fit_slope;

/* Takes at least five points. Differences much finer than the grain are no evidence. */
void fit_prepare(fit_data *data, track t, double grain);
fit fit_column(const fit_data *data, const double *column);
/* The slope of a straight line, averaged over the memories by how well each fits. */
fit_slope fit_line(track t, double grain);
