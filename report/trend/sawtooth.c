#include "report/trend/sawtooth.h"

#include <math.h>

#include "report/stats/thresholds.h"

/* How each point differs from the one a period earlier. */
typedef struct {
    double mean, spread;
} difference;

static difference differ(curve c, size_t period, size_t first, size_t end)
{
    difference d = { 0 };
    for (size_t i = first; i < end; i++)
        d.mean += (c.points[i + period].y - c.points[i].y) / (end - first);
    for (size_t i = first; i < end; i++)
        d.spread += fabs(c.points[i + period].y - c.points[i].y - d.mean) / (end - first);
    return d;
}

static difference differ_throughout(curve c, size_t period)
{
    return differ(c, period, 0, c.count - period);
}

/* The period at which the curve best repeats itself, if it does not at half of that; else 0. */
static size_t find_period(curve c)
{
    double spreads[CURVE_MOST_FITTED];
    size_t best = 0;
    for (size_t period = SHORTEST_PERIOD / 2; period * FEWEST_TEETH <= c.count; period++) {
        spreads[period] = differ_throughout(c, period).spread;
        if (period >= SHORTEST_PERIOD && SURE_Z * spreads[period] < spreads[period / 2] &&
            (!best || spreads[period] / period < spreads[best] / best))
            best = period;
    }
    return best;
}

double sawtooth_rate(curve c, double least_rise)
{
    c = curve_from(c, c.count * START_UP_SHARE);
    double height = curve_drawdown(c).depth;
    size_t period = height > 0 ? find_period(c) : 0, pairs = c.count - period;
    if (!period)
        return 0;
    difference all = differ_throughout(c, period);
    if (all.mean < LEAST_TOOTH_GAIN * height || 2 * all.spread > all.mean ||
        height < DWARFING_FACTOR * all.spread || all.mean * c.count / period < least_rise)
        return 0;
    /* A step or a fill lifts some periods only. */
    for (size_t third = 0; third < 3; third++) {
        double gain = differ(c, period, pairs * third / 3, pairs * (third + 1) / 3).mean;
        if (gain < (1 - EARLY_SHARE) * all.mean)
            return 0;
    }
    return all.mean / period * (c.count - 1) / curve_span(c);
}

bool sawtooth_fell_once(curve c, double least_rise)
{
    drawdown f = curve_drawdown(c);
    if (f.peak < LONG_TOOTH * c.count || f.peak < 2 * SHORTEST_PERIOD)
        return false;
    double depth = c.points[f.peak].y - c.points[f.trough].y;
    size_t start = f.peak / 8, half = (f.peak - start) / 2;
    curve early = { c.points + start, half }, late = { c.points + start + half, half };
    double slope = curve_slope(late), rise = slope * (curve_end(late)->x - late.points[0].x);
    curve after = curve_from(c, f.trough);
    bool rests = after.count >= SHORTEST_PERIOD && curve_slope(after) < (1 - MAJORITY) * slope &&
                 curve_drawdown(after).depth < depth / 3;
    return !rests && depth > rise / DWARFING_FACTOR && 2 * rise >= least_rise &&
           rise > 2 * DWARFING_FACTOR * curve_scatter(late, slope) &&
           slope > MAJORITY * curve_slope(early) &&
           curve_drawdown((curve){ early.points, 2 * half }).depth < depth / 2;
}
