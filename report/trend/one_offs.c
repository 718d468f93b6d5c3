#include "report/trend/one_offs.h"

#include <math.h>

#include "report/stats/sample.h"
#include "report/stats/thresholds.h"

/* Over several points each, or noise would tilt the line along which a step is closed. */
static double typical_slope(curve c)
{
    double slopes[CURVE_MOST_FITTED];
    size_t n = PL_MIN(FEWEST_POINTS_IF_SHORT, c.count / 4);
    for (size_t i = 0; i + n <= c.count; i++)
        slopes[i] = curve_slope((curve){ c.points + i, n });
    return sample_median(slopes, c.count - n + 1);
}

/* Joins the two sides of a step that lies between points at - 1 and at + 1. */
static void close_step(curve c, size_t at, double slope)
{
    size_t before = PL_MIN(FEWEST_READINGS / 2, at),
           after = PL_MIN(FEWEST_READINGS / 2, c.count - at - 1);
    double from = curve_intercept((curve){ c.points + at - before, before }, slope);
    double size = curve_intercept((curve){ c.points + at + 1, after }, slope) - from;
    c.points[at].y = from + slope * c.points[at].x;
    for (size_t i = at + 1; i < c.count; i++)
        c.points[i].y -= size;
}

/* A step may be spread over two changes, because a block's mean can straddle it. */
static size_t find_steps(curve c, bool downward_too, size_t *steps)
{
    double changes[CURVE_MOST_FITTED];
    size_t proven = 0;
    for (size_t i = 1; i < c.count; i++)
        changes[i] = c.points[i].y - c.points[i - 1].y;
    for (size_t found = 0; found < 2; found++) {
        size_t at = 1;
        double size = -INFINITY, others = 0;
        for (size_t i = 1; i + 1 < c.count; i++) {
            double both = changes[i] + changes[i + 1];
            both = downward_too ? fabs(both) : both;
            at = both > size ? i : at;
            size = both > size ? both : size;
        }
        changes[at] = changes[at + 1] = 0;
        steps[found] = at;
        for (size_t i = 1; i < c.count; i++)
            others = fabs(changes[i]) > others ? fabs(changes[i]) : others;
        if (size > DWARFING_FACTOR * others)
            proven = found + 1;
    }
    return proven;
}

static double fall_at(curve c, size_t at)
{
    return fmax(0, c.points[at - 1].y - c.points[at + 1].y);
}

/* A fall that undoes much of the rise before it is a purge, and no one-off. */
static bool are_falls_partial(curve c, const size_t *steps, size_t count)
{
    double fallen = 0, peak = -INFINITY;
    for (size_t i = 0; i < count; i++)
        if (fall_at(c, steps[i]) > 0) {
            fallen += fall_at(c, steps[i]);
            peak = fmax(peak, c.points[steps[i] - 1].y);
        }
    double top = fmax(peak, curve_end(c)->y);
    return fallen <= (1 - MAJORITY) * (top - c.points[0].y);
}

one_offs one_offs_remove(curve c, bool downward_too)
{
    one_offs found = { 0 };
    size_t *steps = found.at;
    if (c.count >= FEWEST_READINGS)
        found.count = find_steps(c, downward_too, steps);
    if (downward_too && found.count && !are_falls_partial(c, steps, found.count))
        found.count = find_steps(c, false, steps);
    double slope = found.count ? typical_slope(c) : 0;
    for (size_t i = 0; i < found.count; i++) {
        found.fallen += fall_at(c, steps[i]);
        close_step(c, steps[i], slope);
    }
    return found;
}
