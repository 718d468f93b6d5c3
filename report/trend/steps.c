#include "report/trend/steps.h"

#include <math.h>

#define MOST_STEPS 2
#define PROMINENCE 4    /* times the largest other change */
#define MOST_FALLEN 0.7 /* of the rise */
#define FEWEST_POINTS 12
#define REACH 6 /* points on either side that fix a step's height */

static double typical_slope(track t)
{
    double slopes[TRACK_CLIMB_POINTS];
    for (size_t i = 1; i < t.count; i++)
        slopes[i - 1] = track_slope((track){ t.points + i - 1, 2 });
    return track_median(slopes, t.count - 1);
}

/* Joins the two sides of a step that lies between points at - 1 and at + 1. */
static void close_step(track t, size_t at, double slope)
{
    size_t before = fmin(REACH, at), after = fmin(REACH, t.count - at - 1);
    double from = track_height((track){ t.points + at - before, before }, slope);
    double size = track_height((track){ t.points + at + 1, after }, slope) - from;
    t.points[at].y = from + slope * t.points[at].x;
    for (size_t i = at + 1; i < t.count; i++)
        t.points[i].y -= size;
}

/* A step may be spread over two changes, because a block's mean can straddle it. */
static size_t find_steps(track t, bool downward_too, size_t *steps)
{
    double changes[TRACK_CLIMB_POINTS];
    size_t proven = 0;
    for (size_t i = 1; i < t.count; i++)
        changes[i] = t.points[i].y - t.points[i - 1].y;
    for (size_t found = 0; found < MOST_STEPS; found++) {
        size_t at = 1;
        double size = -INFINITY, others = 0;
        for (size_t i = 1; i + 1 < t.count; i++) {
            double both = changes[i] + changes[i + 1];
            both = downward_too ? fabs(both) : both;
            at = both > size ? i : at;
            size = both > size ? both : size;
        }
        changes[at] = changes[at + 1] = 0;
        steps[found] = at;
        for (size_t i = 1; i < t.count; i++)
            others = fabs(changes[i]) > others ? fabs(changes[i]) : others;
        if (size > PROMINENCE * others)
            proven = found + 1;
    }
    return proven;
}

static double fall_at(track t, size_t at)
{
    return fmax(0, t.points[at - 1].y - t.points[at + 1].y);
}

/* A fall that undoes the rise before it is a purge, and no one-off. */
static bool are_falls_partial(track t, const size_t *steps, size_t count)
{
    double fallen = 0, peak = -INFINITY;
    for (size_t i = 0; i < count; i++)
        if (fall_at(t, steps[i]) > 0) {
            fallen += fall_at(t, steps[i]);
            peak = fmax(peak, t.points[steps[i] - 1].y);
        }
    double top = fmax(peak, track_end(t)->y);
    return fallen <= MOST_FALLEN * (top - t.points[0].y);
}

one_offs steps_remove(track t, bool downward_too)
{
    size_t steps[MOST_STEPS];
    if (t.count < FEWEST_POINTS)
        return (one_offs){ 0 };
    one_offs found = { .count = find_steps(t, downward_too, steps) };
    if (downward_too && found.count && !are_falls_partial(t, steps, found.count))
        found.count = find_steps(t, false, steps);
    double slope = found.count ? typical_slope(t) : 0;
    for (size_t i = 0; i < found.count; i++) {
        found.fallen += fall_at(t, steps[i]);
        close_step(t, steps[i], slope);
    }
    return found;
}
