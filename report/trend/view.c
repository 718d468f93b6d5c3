#include "report/trend/view.h"

#include <math.h>

#include "report/stats/thresholds.h"
#include "report/trend/rotation.h"
#include "report/trend/seasonality.h"

static const size_t minima_blocks[] = { MINIMA_BLOCKS };
enum { FINEST_MINIMA = 960 }; /* a multiple of each, so one pass over a long run serves them all */

/* The smallest difference between neighbours. */
static double resolution_of(const trend_input *input)
{
    double smallest = INFINITY, largest = 0;
    for (size_t i = 1; i < input->count; i++) {
        double value = input->readings[i].value, step = fabs(value - input->readings[i - 1].value);
        largest = fabs(value) > largest ? fabs(value) : largest;
        smallest = step > 0 && step < smallest ? step : smallest;
    }
    largest = input->magnitude > 0 ? fmin(input->magnitude, largest) : largest;
    double coarsest = input->exact || input->unit == PL_UNIT_COUNT ? 1 : largest * COARSEST_SHARE;
    return isinf(smallest) ? 0 : fmin(smallest, coarsest);
}

static void add_minima(views *out, curve c, view v)
{
    double tilt = fmax(0, curve_slope(curve_from(c, c.count * EARLY_SHARE)));
    curve_point finest[FINEST_MINIMA];
    if (c.count > 2 * FINEST_MINIMA)
        c = curve_block_minima(c, FINEST_MINIMA, tilt, finest);
    for (size_t i = 0; i < PL_COUNT(minima_blocks); i++)
        if (c.count >= 2 * minima_blocks[i]) {
            v.count = curve_block_minima(c, minima_blocks[i], tilt, v.points).count;
            PL_PUSH(out->all, v);
        }
}

/* What a collector or an idle moment leaves, however irregularly those come. */
static void add_troughs(views *out, curve c, view v)
{
    double deepest = curve_drawdown(curve_from(c, c.count * EARLY_SHARE)).depth;
    PL_AUTO curve_point *points = pl_resize(NULL, c.count / 2 + 1, sizeof *points);
    curve troughs = curve_troughs(c, EARLY_SHARE * deepest, points);
    v.count = curve_block_means(troughs, VIEW_POINTS, v.points).count;
    PL_PUSH(out->all, v);
}

/* Neither is moved by a few deep dips, and peaks are like for like where levels have no names. */
static void add_medians_and_peaks(views *out, curve c, view v)
{
    if (c.count < 2 * RANK_BLOCKS)
        return;
    v.doubts_only = true;
    view peaks = v;
    v.count = peaks.count = curve_block_ranks(c, RANK_BLOCKS, v.points, peaks.points);
    PL_PUSH(out->all, v);
    PL_PUSH(out->all, peaks);
}

static void add_views(views *out, curve c, bool by_cycle, bool with_minima)
{
    if (c.count < FEWEST_READINGS || curve_end(c)->x <= 0)
        return;
    view v = { .length = curve_end(c)->x, .by_cycle = by_cycle };
    v.count = curve_block_means(c, VIEW_POINTS, v.points).count;
    PL_PUSH(out->all, v);
    if (!out->fine_count) {
        out->fine_count = curve_block_means(c, VIEW_FINE_POINTS, out->fine).count;
        out->fine_by_cycle = by_cycle;
        out->span_s = curve_end(c)->time_s - c.points[0].time_s;
    }
    if (out->resolution == 0) /* it never moved */
        return;
    if (seasonality_remove(view_curve(&v)))
        PL_PUSH(out->all, v);
    if (!with_minima)
        return;
    v.minima = true;
    add_minima(out, c, v);
    add_troughs(out, c, v);
    add_medians_and_peaks(out, c, v);
}

static double unevenness_of(curve cycles)
{
    double first_s = cycles.points[0].time_s, span_s = curve_end(cycles)->time_s - first_s,
           most = 0;
    for (size_t i = 0; i < cycles.count; i++)
        most = fmax(most, fabs((cycles.points[i].time_s - first_s) / span_s -
                               cycles.points[i].x / curve_end(cycles)->x));
    return most;
}

static size_t add_cycle_views(views *out, curve cycles)
{
    add_views(out, cycles, true, true);
    if (cycles.count < FEWEST_READINGS)
        return cycles.count;
    out->unevenness = unevenness_of(cycles);
    if (out->unevenness > 1.0 / VIEW_POINTS) { /* else their times would show nothing new */
        for (size_t i = 0; i < cycles.count; i++)
            cycles.points[i].x = cycles.points[i].time_s - cycles.points[0].time_s;
        add_views(out, cycles, false,
                  false); /* the least of many cycles is lower than that of few */
    }
    return cycles.count;
}

/* Every reading from the first cycle on: a slow start-up is no part of a quick run's trend. */
static curve curve_of_readings(const trend_input *input, size_t cycles, curve_point *out)
{
    size_t first = 0;
    while (cycles && input->readings[first].cycle == PL_NO_CYCLE)
        first++;
    for (size_t i = first; i < input->count; i++) {
        const pl_reading *reading = &input->readings[i];
        out[i - first] = (curve_point){ reading->time_s - input->readings[first].time_s,
                                        reading->value, reading->time_s };
    }
    return (curve){ out, input->count - first };
}

views views_take(const trend_input *input)
{
    views out = { .resolution = resolution_of(input) };
    if (input->count < FEWEST_READINGS)
        return out;
    PL_AUTO curve_point *points = pl_resize(NULL, input->count, sizeof *points);
    size_t cycles = add_cycle_views(&out, rotation_curve(input, CYCLE_ENDS, points));
    if (input->count > 2 * cycles) {
        size_t medians = add_cycle_views(&out, rotation_curve(input, CYCLE_MEDIANS, points));
        cycles = PL_MAX(medians, cycles);
    }
    out.few_cycles = cycles && cycles < FEWEST_READINGS;
    if (input->count > 2 * cycles || out.few_cycles)
        add_views(&out, curve_of_readings(input, cycles, points), false, true);
    return out;
}

static void add_line(curve c, double slope)
{
    for (size_t i = 0; i < c.count; i++)
        c.points[i].y += slope * c.points[i].x;
}

views views_with_leak(const views *from, double amount)
{
    views out = *from;
    out.all.items = pl_copy(from->all.items, from->all.count * sizeof(view));
    PL_EACH (v, out.all)
        add_line(view_curve(v), amount / v->length);
    add_line(views_fine(&out), amount / out.all.items->length);
    return out;
}
