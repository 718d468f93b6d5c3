#include "report/stats/curve.h"

#include <math.h>

#include "report/stats/sample.h"
#include "report/stats/thresholds.h"

curve curve_since(curve c, double x)
{
    size_t first = 0;
    while (first < c.count && c.points[first].x < x * (1 - 1e-9))
        first++;
    return curve_from(c, first);
}

static double weight_at(curve c, size_t i, bool tapered)
{
    double along = tapered ? (c.points[i].x - c.points->x) / curve_span(c) : 0.5;
    return along * along * (1 - along) * (1 - along);
}

static double weighted_slope(curve c, bool tapered)
{
    double weights = 0, mean_x = 0, cross = 0, square = 0;
    for (size_t i = 0; i < c.count; i++) {
        weights += weight_at(c, i, tapered);
        mean_x += weight_at(c, i, tapered) * c.points[i].x;
    }
    mean_x /= weights;
    for (size_t i = 0; i < c.count; i++) {
        double x = c.points[i].x - mean_x;
        cross += weight_at(c, i, tapered) * x * (c.points[i].y - c.points[0].y);
        square += weight_at(c, i, tapered) * x * x;
    }
    return square > 0 ? cross / square : 0;
}

double curve_slope(curve c)
{
    return weighted_slope(c, false);
}

double curve_tapered_slope(curve c)
{
    return weighted_slope(c, true);
}

double curve_intercept(curve c, double slope)
{
    double sum = 0;
    for (size_t i = 0; i < c.count; i++)
        sum += c.points[i].y - slope * c.points[i].x;
    return sum / c.count;
}

double curve_scatter(curve c, double slope)
{
    double height = curve_intercept(c, slope), squares = 0;
    for (size_t i = 0; i < c.count; i++) {
        double off = c.points[i].y - slope * c.points[i].x - height;
        squares += off * off;
    }
    return sqrt(squares / c.count);
}

double curve_pace(curve c)
{
    double span_s = curve_end(c)->time_s - c.points[0].time_s;
    return span_s > 0 ? curve_span(c) / span_s : 0;
}

const curve_point *curve_peak(curve c)
{
    const curve_point *peak = c.points;
    for (size_t i = 1; i < c.count; i++)
        peak = c.points[i].y > peak->y ? &c.points[i] : peak;
    return peak;
}

double curve_range(curve c)
{
    curve_point lowest = *c.points;
    curve_block_minima(c, 1, 0, &lowest);
    return curve_peak(c)->y - lowest.y;
}

drawdown curve_drawdown(curve c)
{
    drawdown deepest = { 0 };
    for (size_t i = 1, peak = 0; i < c.count; i++) {
        peak = c.points[i].y > c.points[peak].y ? i : peak;
        if (c.points[peak].y - c.points[i].y > deepest.depth)
            deepest = (drawdown){ c.points[peak].y - c.points[i].y, peak, i };
    }
    return deepest;
}

double curve_roughness(curve c)
{
    double total = 0;
    for (size_t i = 2; i < c.count; i++) {
        const curve_point *left = &c.points[i - 2], *middle = left + 1, *right = left + 2;
        double along = right->x > left->x ? (middle->x - left->x) / (right->x - left->x) : 0.5;
        total += fabs(middle->y - left->y - along * (right->y - left->y));
    }
    return c.count > 2 ? total / (c.count - 2) : INFINITY;
}

/* Pools neighbours for as long as the earlier pool lies above the later one. */
void curve_isotonic(curve c, double *fit)
{
    size_t starts[CURVE_MOST_FITTED + 1], pools = 0;
    for (size_t i = 0; i < c.count; i++) {
        size_t start = i;
        double mean = c.points[i].y;
        while (pools > 0 && fit[starts[pools - 1]] > mean) {
            size_t earlier = starts[--pools];
            mean += (fit[earlier] - mean) * (start - earlier) / (i + 1 - earlier);
            start = earlier;
        }
        fit[starts[pools++] = start] = mean;
    }
    starts[pools] = c.count;
    for (size_t pool = 0; pool < pools; pool++)
        for (size_t i = starts[pool]; i < starts[pool + 1]; i++)
            fit[i] = fit[starts[pool]];
}

static void measure_quarters(curve c, const double *fit, ascent *a)
{
    double before = 0;
    for (size_t quarter = 0, i = 1; quarter < PL_COUNT(a->quarters); quarter++) {
        double x = c.points[0].x + curve_span(c) * (quarter + 1) / 4;
        while (i + 1 < c.count && c.points[i].x < x)
            i++;
        double short_by = (c.points[i].x - x) / (c.points[i].x - c.points[i - 1].x);
        double reached = (fit[i] - short_by * (fit[i] - fit[i - 1]) - fit[0]) / a->rise;
        a->quarters[quarter] = reached - before;
        before = reached;
    }
}

static void measure_pauses(curve c, const double *fit, ascent *a)
{
    double trace = TRACE_SHARE * a->rise;
    for (size_t first = 0, last = 0; last < c.count; last++) {
        while (fit[last] - fit[first] > trace)
            first++;
        a->pause = c.points[last].x - c.points[first].x;
        if (fit[first] - fit[0] > 2 * trace && fit[c.count - 1] - fit[last] > 2 * trace)
            a->longest_ended_pause = fmax(a->longest_ended_pause, a->pause);
    }
}

static void measure_largest_steps(curve c, const double *fit, ascent *a)
{
    double left[CURVE_MOST_FITTED] = { 0 }; /* the increments that are in no step yet */
    for (size_t i = 1; i < c.count; i++)
        left[i] = fit[i] - fit[i - 1];
    for (size_t rank = 0; rank < PL_COUNT(a->largest); rank++) {
        size_t at = 1;
        for (size_t i = 2; i < c.count; i++)
            at = left[i - 1] + left[i] > left[at - 1] + left[at] ? i : at;
        a->largest[rank] = left[at - 1] + left[at];
        left[at - 1] = left[at] = 0;
    }
}

ascent curve_ascent(curve c, bool averaged)
{
    double fit[CURVE_MOST_FITTED], squares = 0, before = 0;
    curve_isotonic(c, fit);
    for (size_t i = 1; i < c.count; i++) {
        double step = fit[i] - fit[i - 1];
        squares += step * step + (averaged ? 2 * step * before : 0);
        before = step;
    }
    if (!(squares > 0))
        return (ascent){ .pause = curve_span(c) };
    ascent a = { .rise = fit[c.count - 1] - fit[0] };
    a.steps = a.rise * a.rise / squares;
    measure_quarters(c, fit, &a);
    measure_pauses(c, fit, &a);
    measure_largest_steps(c, fit, &a);
    return a;
}

const curve_point *curve_knee(curve c)
{
    double fit[CURVE_MOST_FITTED];
    curve_isotonic(c, fit);
    double rise = fit[c.count - 1] - fit[0];
    double furthest = fmax(SURE_Z * curve_roughness(c), TRACE_SHARE * rise);
    const curve_point *knee = c.points;
    for (size_t i = 1; i < c.count; i++) {
        double above = fit[i] - fit[0] - rise * (c.points[i].x - c.points[0].x) / curve_span(c);
        knee = above > furthest ? &c.points[i] : knee;
        furthest = fmax(furthest, above);
    }
    return knee;
}

/* Where block number `block` ends, searching from `first`. */
static size_t block_end(curve c, size_t first, size_t block, size_t blocks)
{
    if (block + 1 == blocks)
        return c.count;
    /* The nudge keeps a point on a border in the same block whatever the unit of x. */
    double share = (block + 1.0) / blocks - 1e-9;
    double border = c.points[0].x + share * curve_span(c);
    PL_LIST(curve_point) rest = { c.points + first, c.count - first, 0 };
    return first + PL_PARTITION_POINT(point, rest, point->x < border);
}

curve curve_block_means(curve c, size_t blocks, curve_point *out)
{
    curve means = { out, 0 };
    for (size_t block = 0, first = 0; block < blocks && first < c.count; block++) {
        size_t end = block_end(c, first, block, blocks);
        if (end == first)
            continue;
        /* Sums are taken above the first point, so that a still series stays exactly still. */
        curve_point base = c.points[first], sum = { 0 };
        for (size_t i = first; i < end; i++) {
            sum.x += c.points[i].x - base.x;
            sum.y += c.points[i].y - base.y;
            sum.time_s += c.points[i].time_s - base.time_s;
        }
        double count = end - first;
        out[means.count++] = (curve_point){ base.x + sum.x / count, base.y + sum.y / count,
                                            base.time_s + sum.time_s / count };
        first = end;
    }
    return means;
}

curve curve_block_minima(curve c, size_t blocks, double tilt, curve_point *out)
{
    curve minima = { out, 0 };
    for (size_t block = 0, first = 0; block < blocks && first < c.count; block++) {
        size_t end = block_end(c, first, block, blocks), lowest = first;
        if (end == first)
            continue;
        double floor = INFINITY;
        for (size_t i = first; i < end; i++) {
            double height = c.points[i].y - tilt * c.points[i].x;
            if (height < floor) {
                floor = height;
                lowest = i;
            }
        }
        out[minima.count++] = c.points[lowest];
        first = end;
    }
    return minima;
}

size_t curve_block_ranks(curve c, size_t blocks, curve_point *medians, curve_point *peaks)
{
    size_t count = 0;
    PL_AUTO double *values = pl_resize(NULL, c.count, sizeof *values);
    for (size_t block = 0, first = 0; block < blocks && first < c.count; block++) {
        size_t end = block_end(c, first, block, blocks);
        if (end == first)
            continue;
        for (size_t i = first; i < end; i++)
            values[i - first] = c.points[i].y;
        medians[count] = peaks[count] = c.points[(first + end) / 2];
        medians[count].y = sample_median(values, end - first);
        peaks[count++].y = curve_peak((curve){ c.points + first, end - first })->y;
        first = end;
    }
    return count;
}

curve curve_troughs(curve c, double depth, curve_point *out)
{
    curve troughs = { out, 0 };
    const curve_point *turn = c.points;
    bool falling = false;
    for (const curve_point *point = c.points; point < c.points + c.count; point++) {
        double back = falling ? point->y - turn->y : turn->y - point->y;
        if (back > depth) {
            if (falling)
                out[troughs.count++] = *turn;
            falling = !falling;
        }
        if (back > depth || back < 0)
            turn = point;
    }
    return troughs;
}
