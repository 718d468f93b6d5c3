#include "report/trend/shapes.h"

#include <math.h>

#include "report/stats/thresholds.h"

static const double growing_powers[] = { LEAST_LEAK_POWER, GROWING_POWERS };
static const double settling_powers[] = { SETTLING_POWERS };

/* Corners are tried at 0.10, 0.14 ... 0.94 of the window. Growth that starts later than 0.58 is
 * left to a shorter window. */
enum { CORNERS = 22, ONSET_CORNERS = 13 };

static double unscaled(const shape *s, double progress)
{
    double x = progress < s->from ? s->from : progress > s->to ? s->to : progress;
    if (s->power == 1)
        return x;
    x = fmax(x, 1.0 / CURVE_MOST_FITTED); /* settling powers have no value at 0 */
    return s->power == 0 ? log(x) : pow(x, s->power) / s->power;
}

double shape_at(const shape *s, double progress)
{
    return s->fit.intercept + s->fit.slope * unscaled(s, progress);
}

typedef struct {
    ar1_data data;
    double progress[AR1_MOST_POINTS];
} design;

static void challenge(shape *best, const design *in, shape candidate, double charge)
{
    double column[AR1_MOST_POINTS];
    for (size_t i = 0; i < in->data.count; i++)
        column[i] = unscaled(&candidate, in->progress[i]);
    candidate.fit = ar1_regress(&in->data, column);
    candidate.fit.deviance += charge;
    if (candidate.fit.deviance < best->fit.deviance)
        *best = candidate;
}

static double corner(const design *in, int number)
{
    return in->progress[0] + (0.1 + 0.04 * number) * (1 - in->progress[0]);
}

shape_contest shapes_compete(curve window, double resolution, one_offs closed)
{
    design in = { 0 };
    ar1_prepare(&in.data, window, resolution);
    for (size_t i = 0; i < window.count; i++)
        in.progress[i] = window.points[i].x / curve_end(window)->x;
    shape none = { .fit.deviance = INFINITY };
    shape_contest best = { none, none, none, none };
    challenge(&best.flat, &in, (shape){ .power = 1 }, 0);
    /* A step is never closed exactly, and what is left of it is no growth. */
    for (const size_t *at = closed.at; at < closed.at + closed.count; at++)
        challenge(&best.flat, &in, (shape){ 1, in.progress[*at - 1], .to = in.progress[*at + 1] },
                  0);
    challenge(&best.line, &in, (shape){ .power = 1, .to = 1 }, 0);
    best.growing = best.line;
    for (size_t i = 0; i < PL_COUNT(growing_powers); i++)
        challenge(&best.growing, &in, (shape){ .power = growing_powers[i], .to = 1 }, 0);
    for (int onset = 0; onset < ONSET_CORNERS; onset++)
        challenge(&best.growing, &in, (shape){ .power = 1, .from = corner(&in, onset), .to = 1 },
                  CORNER_CHARGE);
    for (size_t i = 0; i < PL_COUNT(settling_powers); i++)
        challenge(&best.settling, &in, (shape){ .power = settling_powers[i], .to = 1 }, 0);
    for (int cap = 0; cap < CORNERS; cap++)
        challenge(&best.settling, &in, (shape){ .power = 1, .to = corner(&in, cap) },
                  CORNER_CHARGE);
    return best;
}
