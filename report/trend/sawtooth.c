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

bool sawtooth_is_unproven(curve c, double least_rise)
{
    c = curve_from(c, c.count * SMALL_SHARE);
    double deepest = curve_drawdown(c).depth, trough = NAN, before = NAN, fallen = 0;
    /* Among so many differences, noise alone reaches three times the roughness. */
    double sudden = fmax(START_UP_SHARE * deepest, 2 * SURE_Z * curve_roughness(c));
    curve_point unbroken[CURVE_MOST_FITTED] = { *c.points };
    size_t falls = 0;
    bool falling = false;
    for (size_t i = 1; i < c.count; i++) {
        double fall = c.points[i - 1].y - c.points[i].y;
        if (falling && fall <= sudden) {
            before = trough;
            trough = fmin(c.points[i - 1].y, c.points[i].y);
        }
        falls += !falling && fall > sudden;
        falling = fall > sudden;
        fallen += falling ? fall : 0;
        unbroken[i] = (curve_point){ .x = c.points[i].x, .y = c.points[i].y + fallen };
    }
    ascent a = curve_ascent((curve){ unbroken, c.count }, true);
    /* A trough is seen up to two points late. */
    bool repeats = fabs(trough - before) < 2 * a.rise / c.count + SMALL_SHARE * deepest;
    return falls && falls < LEAK_STEPS && !repeats && a.rise >= least_rise &&
           a.steps >= FEWEST_READINGS && a.pause < START_UP_SHARE * curve_span(c) &&
           curve_drawdown((curve){ unbroken, c.count }).depth < deepest / 2;
}
