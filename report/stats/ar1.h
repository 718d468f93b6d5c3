/* Regression on one column, with autocorrelated (AR(1)) errors. */
#pragma once

#include "report/stats/curve.h"

#define AR1_RHOS 8 /* the autocorrelations that are tried */
#define AR1_MOST_POINTS 64

/* What all fits to the same points share. */
typedef struct {
    size_t count;
    double mean, y[AR1_MOST_POINTS];
    double ones[AR1_RHOS], level[AR1_RHOS], total[AR1_RHOS], price[AR1_RHOS];
} ar1_data;

typedef struct {
    double deviance;         /* -2 log likelihood, to a constant: lower is better */
    double intercept, slope; /* the slope is never negative */
} ar1_fit;

typedef struct {
    double slope, error; /* the standard error */
} ar1_slope;

/* Takes at least five points. Differences much finer than the resolution are no evidence. */
void ar1_prepare(ar1_data *data, curve c, double resolution);
ar1_fit ar1_regress(const ar1_data *data, const double *column);
/* The slope of a straight line, averaged over the autocorrelations by how well each fits. */
ar1_slope ar1_line(curve c, double resolution);
