#include "report/trend/shapes.h"

#include <math.h>

static const double growing_powers[] = { 0.7, 1.5, 2, 3 };
static const double settling_powers[] = { 0.25, 0, -0.5, -1, -2, -4, -8 };

/* Corners are tried at these shares of the window: 0.10, 0.14 ... 0.94. */
#define CORNERS 22
#define ONSET_CORNERS 13 /* growth that starts later than 0.58 is left to a shorter window */
#define ONE_CORNER_CHARGE 4.5
#define TWO_CORNER_CHARGE 7.5
#define EARLIEST 0.004 /* settling powers have no value at 0 */

static double unscaled(const shape *s, double progress)
{
    double x = progress < s->from ? s->from : progress > s->to ? s->to : progress;
    if (s->power == 1)
        return x;
    x = fmax(x, EARLIEST);
    return s->power == 0 ? log(x) : pow(x, s->power) / s->power;
}

double shape_at(const shape *s, double progress)
{
    return s->fit.intercept + s->fit.slope * unscaled(s, progress);
}

typedef struct {
    fit_data data;
    double progress[VIEW_POINTS];
} arena;

static void challenge(shape *best, const arena *in, shape rival, double charge)
{
    double column[VIEW_POINTS];
    for (size_t i = 0; i < in->data.count; i++)
        column[i] = unscaled(&rival, in->progress[i]);
    rival.fit = fit_column(&in->data, column);
    rival.fit.deviance += charge;
    if (rival.fit.deviance < best->fit.deviance)
        *best = rival;
}

static double corner(const arena *in, int number)
{
    return in->progress[0] + (0.1 + 0.04 * number) * (1 - in->progress[0]);
}

shape_contest shapes_compete(track window, double grain)
{
    arena in = { 0 };
    fit_prepare(&in.data, window, grain);
    for (size_t i = 0; i < window.count; i++)
        in.progress[i] = window.points[i].x / track_end(window)->x;
    shape none = { .fit.deviance = INFINITY };
    shape_contest best = { none, none, none, none };
    challenge(&best.flat, &in, (shape){ .power = 1 }, 0);
    challenge(&best.line, &in, (shape){ .power = 1, .to = 1 }, 0);
    best.growing = best.line;
    for (size_t i = 0; i < PL_COUNT(growing_powers); i++)
        challenge(&best.growing, &in, (shape){ .power = growing_powers[i], .to = 1 }, 0);
    for (int onset = 0; onset < ONSET_CORNERS; onset++)
        challenge(&best.growing, &in, (shape){ .power = 1, .from = corner(&in, onset), .to = 1 },
                  ONE_CORNER_CHARGE);
    for (size_t i = 0; i < PL_COUNT(settling_powers); i++)
        challenge(&best.settling, &in, (shape){ .power = settling_powers[i], .to = 1 }, 0);
    for (int cap = 0; cap < CORNERS; cap++) {
        shape filling = { .power = 1, .to = corner(&in, cap) };
        challenge(&best.settling, &in, filling, ONE_CORNER_CHARGE);
        for (int onset = 2; cap % 2 && onset < ONSET_CORNERS && onset + 2 < cap; onset += 3) {
            filling.from = corner(&in, onset);
            challenge(&best.settling, &in, filling, TWO_CORNER_CHARGE);
        }
    }
    return best;
}
