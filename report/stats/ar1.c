#include "report/stats/ar1.h"

#include <float.h>
#include <math.h>

#include "report/stats/sample.h"

static const double rhos[AR1_RHOS] = { 0, 0.25, 0.45, 0.6, 0.72, 0.82, 0.9, 0.96 };

/* The product of two columns once each is whitened is a quadratic in rho, so three sums
 * serve for every rho. */
typedef struct {
    double all, neighbours, inner;
} product;

static product multiply(const double *a, const double *b, size_t count)
{
    product p = { .all = a[0] * b[0] };
    for (size_t i = 1; i < count; i++) {
        p.all += a[i] * b[i];
        p.neighbours += a[i] * b[i - 1] + a[i - 1] * b[i];
    }
    p.inner = p.all - a[0] * b[0] - a[count - 1] * b[count - 1];
    return p;
}

/* The product of a column that sums to zero with a column of ones. */
static product multiply_by_ones(const double *a, size_t count)
{
    double ends = a[0] + a[count - 1];
    return (product){ 0, -ends, -ends };
}

static double whitened(product p, size_t which)
{
    double rho = rhos[which];
    return p.all - rho * p.neighbours + rho * rho * p.inner;
}

static double centre(const double *values, size_t count, double *centred)
{
    double mean = sample_mean(values, count);
    for (size_t i = 0; i < count; i++)
        centred[i] = values[i] - mean;
    return mean;
}

void ar1_prepare(ar1_data *data, curve c, double resolution)
{
    size_t count = data->count = c.count;
    double y[AR1_MOST_POINTS] = { 0 };
    for (size_t i = 0; i < count; i++)
        y[i] = c.points[i].y;
    data->mean = centre(y, count, data->y);
    product ones = { count, 2 * (count - 1.0), count - 2.0 };
    product square = multiply(data->y, data->y, count), sum = multiply_by_ones(data->y, count);
    double rounding = count * resolution * resolution / 64 + 1e-10 * square.all + sqrt(DBL_MIN);
    for (size_t m = 0; m < AR1_RHOS; m++) {
        data->ones[m] = whitened(ones, m);
        data->level[m] = whitened(sum, m) / data->ones[m];
        data->total[m] = whitened(square, m) - data->level[m] * whitened(sum, m) + rounding;
        data->price[m] = log(data->ones[m] / (1 - rhos[m] * rhos[m]));
    }
}

/* A column's sums for each rho, with the level taken out of both it and y. */
typedef struct {
    double mean, level[AR1_RHOS], cross[AR1_RHOS], square[AR1_RHOS];
} moments;

static moments moments_of(const ar1_data *data, const double *column)
{
    double centred[AR1_MOST_POINTS] = { 0 };
    moments of = { .mean = centre(column, data->count, centred) };
    product sum = multiply_by_ones(centred, data->count);
    product cross = multiply(centred, data->y, data->count);
    product square = multiply(centred, centred, data->count);
    for (size_t m = 0; m < AR1_RHOS; m++) {
        of.level[m] = whitened(sum, m) / data->ones[m];
        of.cross[m] = whitened(cross, m) - data->level[m] * whitened(sum, m);
        of.square[m] = whitened(square, m) - of.level[m] * whitened(sum, m) + 1e-30;
    }
    return of;
}

ar1_fit ar1_regress(const ar1_data *data, const double *column)
{
    moments of = moments_of(data, column);
    ar1_fit best = { .deviance = INFINITY };
    for (size_t m = 0; m < AR1_RHOS; m++) {
        double slope = of.cross[m] > 0 ? of.cross[m] / of.square[m] : 0;
        double left = data->total[m] - slope * of.cross[m];
        double deviance = (data->count - 1) * log(left) + data->price[m];
        if (deviance < best.deviance)
            best =
                (ar1_fit){ deviance, data->mean + data->level[m] - slope * (of.mean + of.level[m]),
                           slope };
    }
    return best;
}

ar1_slope ar1_line(curve c, double resolution)
{
    ar1_data data;
    ar1_prepare(&data, c, resolution);
    double span = curve_span(c), column[AR1_MOST_POINTS] = { 0 };
    for (size_t i = 0; i < c.count; i++)
        column[i] = (c.points[i].x - c.points[0].x) / span;
    moments of = moments_of(&data, column);
    double left[AR1_RHOS], deviance[AR1_RHOS], least = INFINITY;
    for (size_t m = 0; m < AR1_RHOS; m++) {
        left[m] = data.total[m] - of.cross[m] * of.cross[m] / of.square[m];
        deviance[m] = (c.count - 2) * log(left[m]) + data.price[m] + log(of.square[m]);
        least = fmin(least, deviance[m]);
    }
    double weights = 0, slope = 0, variance = 0;
    for (size_t m = 0; m < AR1_RHOS; m++) {
        double weight = exp((least - deviance[m]) / 2);
        weights += weight;
        slope += weight * of.cross[m] / of.square[m];
        variance += weight * left[m] / fmax(2, c.count - 4.0) / of.square[m];
    }
    return (ar1_slope){ slope / weights / span, sqrt(variance / weights) / span };
}
