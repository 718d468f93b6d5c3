#include "report/trend/swing.h"

#include <math.h>

#define TERMS 6 /* a line and two harmonics */
#define FEWEST_POINTS 32
#define FEWEST_PERIODS 1.6
#define MOST_PERIODS 10.0
#define PERIOD_STEPS 90

typedef struct {
    double periods; /* in the run; 0 stands for the rival, a cubic */
    double weights[TERMS];
    double left; /* the sum of squares that it does not explain */
} swing;

static size_t terms_at(double periods, double progress, double *terms)
{
    terms[0] = 1;
    terms[1] = progress;
    if (periods == 0) {
        terms[2] = progress * progress;
        terms[3] = terms[2] * progress;
        return 4;
    }
    terms[2] = sin(2 * M_PI * periods * progress);
    terms[3] = cos(2 * M_PI * periods * progress);
    terms[4] = 2 * terms[2] * terms[3];
    terms[5] = 1 - 2 * terms[2] * terms[2];
    return TERMS;
}

/* Least squares by elimination on the normal equations, with y as their last row and column. */
static swing fit_swing(track t, double periods)
{
    double sums[TERMS + 1][TERMS + 1] = { 0 }, terms[TERMS + 1];
    size_t count = 0;
    for (size_t i = 0; i < t.count; i++) {
        count = terms_at(periods, t.points[i].x / track_end(t)->x, terms);
        terms[count] = t.points[i].y - t.points[0].y;
        for (size_t row = 0; row <= count; row++)
            for (size_t column = row; column <= count; column++)
                sums[row][column] += terms[row] * terms[column];
    }
    for (size_t pivot = 0; pivot < count; pivot++) {
        sums[pivot][pivot] += 1e-9;
        for (size_t row = pivot + 1; row <= count; row++)
            for (size_t column = row; column <= count; column++)
                sums[row][column] -= sums[pivot][row] * sums[pivot][column] / sums[pivot][pivot];
    }
    swing fit = { .periods = periods, .left = sums[count][count] };
    for (size_t row = count; row-- > 0;) {
        double rest = sums[row][count];
        for (size_t column = row + 1; column < count; column++)
            rest -= sums[row][column] * fit.weights[column];
        fit.weights[row] = rest / sums[row][row];
    }
    return fit;
}

bool swing_remove(track t)
{
    track warm = track_from(t, t.count / 8);
    double give_back = track_give_back(warm);
    double jitter = track_roughness(warm);
    if (t.count < FEWEST_POINTS || give_back <= 2 * jitter ||
        track_scatter(warm, track_slope(warm)) <= 1.5 * jitter)
        return false;
    swing best = { .left = INFINITY };
    for (int step = 0; step < PERIOD_STEPS; step++) {
        double along = step / (PERIOD_STEPS - 1.0);
        swing fit = fit_swing(warm, FEWEST_PERIODS * pow(MOST_PERIODS / FEWEST_PERIODS, along));
        if (fit.left < best.left)
            best = fit;
    }
    if (!(best.left < 0.15 * fit_swing(warm, 0).left))
        return false;
    for (size_t i = 0; i < t.count; i++) {
        double terms[TERMS];
        size_t count = terms_at(best.periods, t.points[i].x / track_end(t)->x, terms);
        for (size_t term = 2; term < count; term++)
            t.points[i].y -= best.weights[term] * terms[term];
    }
    /* A staircase also looks like a line plus harmonics, but it gave nothing back. */
    return track_give_back(warm) < give_back / 2;
}
