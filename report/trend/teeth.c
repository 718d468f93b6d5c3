#include "report/trend/teeth.h"

#include <math.h>

#define SHORTEST_PERIOD 8 /* points */
#define FEWEST_PERIODS 2.2
#define LEAST_GAIN 0.04 /* of a swing's height; a period that is slightly wrong fakes less */
#define LONG_TOOTH 0.42 /* of the run */

/* How each point differs from the one a period earlier. */
typedef struct {
    double mean, spread;
} difference;

static difference differ(track t, size_t period, size_t first, size_t end)
{
    difference d = { 0 };
    for (size_t i = first; i < end; i++)
        d.mean += (t.points[i + period].y - t.points[i].y) / (end - first);
    for (size_t i = first; i < end; i++)
        d.spread += fabs(t.points[i + period].y - t.points[i].y - d.mean) / (end - first);
    return d;
}

static difference differ_throughout(track t, size_t period)
{
    return differ(t, period, 0, t.count - period);
}

/* The period at which the curve best repeats itself, if it does not at half of that; else 0. */
static size_t find_period(track t)
{
    double spreads[TRACK_CLIMB_POINTS];
    size_t best = 0;
    for (size_t period = SHORTEST_PERIOD / 2; period * FEWEST_PERIODS <= t.count; period++) {
        spreads[period] = differ_throughout(t, period).spread;
        if (period >= SHORTEST_PERIOD && 3 * spreads[period] < spreads[period / 2] &&
            (!best || spreads[period] / period < spreads[best] / best))
            best = period;
    }
    return best;
}

double teeth_gain(track t, double least_rise)
{
    t = track_from(t, t.count / 10);
    double height = track_give_back(t);
    size_t period = height > 0 ? find_period(t) : 0, pairs = t.count - period;
    if (!period)
        return 0;
    difference all = differ_throughout(t, period);
    if (all.mean < LEAST_GAIN * height || all.spread > 0.5 * all.mean || height < 4 * all.spread ||
        all.mean * t.count / period < least_rise)
        return 0;
    /* A step or a fill lifts some periods only. */
    for (size_t third = 0; third < 3; third++) {
        double gain = differ(t, period, pairs * third / 3, pairs * (third + 1) / 3).mean;
        if (gain < 0.75 * all.mean)
            return 0;
    }
    double span = track_end(t)->x - t.points[0].x;
    return all.mean / period * (t.count - 1) / span;
}

typedef struct {
    size_t peak, trough;
} fall;

static fall deepest_fall(track t)
{
    fall deepest = { 0 };
    const track_point *p = t.points;
    for (size_t i = 1, peak = 0; i < t.count; i++) {
        peak = p[i].y > p[peak].y ? i : peak;
        if (p[peak].y - p[i].y > p[deepest.peak].y - p[deepest.trough].y)
            deepest = (fall){ peak, i };
    }
    return deepest;
}

bool teeth_only_one(track t, double least_rise)
{
    fall f = deepest_fall(t);
    if (f.peak < LONG_TOOTH * t.count || f.peak < 2 * SHORTEST_PERIOD)
        return false;
    double depth = t.points[f.peak].y - t.points[f.trough].y;
    size_t start = f.peak / 8, half = (f.peak - start) / 2;
    track early = { t.points + start, half }, late = { t.points + start + half, half };
    double slope = track_slope(late), rise = slope * (track_end(late)->x - late.points[0].x);
    track after = track_from(t, f.trough);
    bool rests = after.count >= SHORTEST_PERIOD && track_slope(after) < 0.4 * slope &&
                 track_give_back(after) < depth / 3;
    return !rests && depth > rise / 4 && 2 * rise >= least_rise &&
           rise > 8 * track_scatter(late, slope) && slope > 0.6 * track_slope(early) &&
           track_give_back((track){ early.points, 2 * half }) < depth / 2;
}
