#include "report/trend/seasonality.h"

#include <math.h>

#include "report/stats/sweep.h"
#include "report/stats/thresholds.h"

enum { TERMS = 6, SIZE = TERMS + 1 }; /* a line and two harmonics; and y */
enum { PERIODS_TRIED = 90 };

typedef struct {
    double periods; /* in the run; 0 stands for the rival, a cubic */
    double sums[SIZE][SIZE];
} harmonic_fit;

static void terms_at(double periods, double progress, double terms[TERMS])
{
    double sine = periods ? sin(2 * M_PI * periods * progress) : progress * progress;
    double cosine = periods ? cos(2 * M_PI * periods * progress) : sine * progress;
    const double all[TERMS] = { 1,
                                progress,
                                sine,
                                cosine,
                                periods ? 2 * sine * cosine : 0,
                                periods ? 1 - 2 * sine * sine : 0 };
    for (size_t i = 0; i < TERMS; i++)
        terms[i] = all[i];
}

static harmonic_fit fit_harmonics(curve c, double periods)
{
    harmonic_fit fit = { .periods = periods };
    for (size_t i = 0; i < c.count; i++) {
        double terms[SIZE];
        terms_at(periods, c.points[i].x / curve_end(c)->x, terms);
        terms[TERMS] = c.points[i].y - c.points[0].y;
        for (size_t row = 0; row < SIZE; row++)
            for (size_t column = 0; column < SIZE; column++)
                fit.sums[row][column] += terms[row] * terms[column];
    }
    for (size_t term = 0; term < TERMS; term++) {
        fit.sums[term][term] += 1e-9;
        sweep_column((double *)fit.sums, SIZE, term);
    }
    return fit;
}

static double unexplained(harmonic_fit fit)
{
    return fit.sums[TERMS][TERMS];
}

bool seasonality_remove(curve c)
{
    curve warm = curve_from(c, c.count * START_UP_SHARE);
    double depth = curve_drawdown(warm).depth, jitter = curve_roughness(warm);
    if (c.count < 2 * FEWEST_READINGS || depth <= 2 * jitter ||
        curve_scatter(warm, curve_slope(warm)) <= CLEAR_FACTOR * jitter)
        return false;
    harmonic_fit best = fit_harmonics(warm, FEWEST_PERIODS);
    for (int step = 1; step <= PERIODS_TRIED; step++) {
        double periods =
            FEWEST_PERIODS * pow(MOST_PERIODS / FEWEST_PERIODS, 1.0 * step / PERIODS_TRIED);
        harmonic_fit fit = fit_harmonics(warm, periods);
        if (unexplained(fit) < unexplained(best))
            best = fit;
    }
    if (!(unexplained(best) < SEASONAL_RESIDUE * unexplained(fit_harmonics(warm, 0))))
        return false;
    double lowest = 0, highest = 0;
    for (size_t i = 0; i < c.count; i++) {
        double terms[TERMS], swing = 0;
        terms_at(best.periods, c.points[i].x / curve_end(c)->x, terms);
        for (size_t term = 2; term < TERMS; term++)
            swing += best.sums[term][TERMS] * terms[term];
        c.points[i].y -= swing;
        lowest = fmin(lowest, swing);
        highest = fmax(highest, swing);
    }
    /* A staircase also looks like a line plus harmonics, but it gave nothing back; and an S-shaped
     * fill like two periods of them, but it gave back little. */
    return curve_drawdown(warm).depth < depth / 2 &&
           (best.periods > FEWEST_TEETH || depth >= (highest - lowest) / 2);
}
