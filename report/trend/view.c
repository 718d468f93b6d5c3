#include "report/trend/view.h"

#include <math.h>

#include "report/trend/rotation.h"
#include "report/trend/swing.h"

static const size_t floor_blocks[] = { 64, 40, 24, 16, 10 };
#define GRAIN_SAMPLE 256
#define FINEST_FLOORS 960 /* a multiple of each, so one pass over a long run serves them all */
static const double trough_depths[] = { 0.5, 0.2 }; /* as shares of the deepest fall */

/* A program that its leak slows down bends against time, but not against its cycles. */
#define TIME_HANDICAP 1.15
/* Means use every reading, so they win a tie. */
#define TROUGH_HANDICAP 1.05

static int by_value(const void *a, const void *b)
{
    return PL_ORDER(*(const double *)a, *(const double *)b);
}

/* The smallest difference between neighbours, or between any two of a sample of the readings. */
static double grain_of(const trend_input *input)
{
    double smallest = INFINITY, largest = 0, sample[GRAIN_SAMPLE];
    for (size_t i = 1; i < input->count; i++) {
        double value = input->readings[i].value, step = fabs(value - input->readings[i - 1].value);
        largest = fabs(value) > largest ? fabs(value) : largest;
        smallest = step > 0 && step < smallest ? step : smallest;
    }
    size_t count = fmin(GRAIN_SAMPLE, input->count);
    for (size_t i = 0; i < count; i++)
        sample[i] = input->readings[i * input->count / count].value;
    qsort(sample, count, sizeof *sample, by_value);
    for (size_t i = 1; i < count; i++)
        if (sample[i] > sample[i - 1])
            smallest = fmin(smallest, sample[i] - sample[i - 1]);
    /* Tables keep three digits at least, so a coarser step than that is an event. */
    double coarsest = fmax(largest / 100, input->unit == PL_UNIT_COUNT ? 1 : 0);
    return isinf(smallest) ? 0 : fmin(smallest, coarsest);
}

static void add_floors(views *out, track t, view v)
{
    double tilt = fmax(0, track_slope(track_from(t, t.count / 3)));
    track_point finest[FINEST_FLOORS];
    if (t.count > 4 * FINEST_FLOORS)
        t = track_block_floors(t, FINEST_FLOORS, tilt, finest);
    v.troughs = true;
    for (size_t i = 0; i < PL_COUNT(floor_blocks); i++)
        if (t.count >= 2 * floor_blocks[i]) {
            v.count = track_block_floors(t, floor_blocks[i], tilt, v.points).count;
            PL_PUSH(out->all, v);
        }
}

/* What a collector or an idle moment leaves, however irregularly those come. */
static void add_troughs(views *out, track t, view v)
{
    double deepest = track_give_back(track_from(t, t.count / 4));
    track_point *points = pl_resize(NULL, t.count / 2 + 1, sizeof *points);
    v.troughs = true;
    for (size_t i = 0; deepest > 0 && i < PL_COUNT(trough_depths); i++) {
        track troughs = track_troughs(t, trough_depths[i] * deepest, points);
        v.count = track_block_means(troughs, VIEW_POINTS, v.points).count;
        PL_PUSH(out->all, v);
    }
    free(points);
}

static void add_views(views *out, track t, bool by_cycle)
{
    if (t.count < TREND_FEWEST_READINGS || track_end(t)->x <= 0)
        return;
    view v = { .length = track_end(t)->x, .by_cycle = by_cycle };
    v.handicap = by_cycle ? 1 : TIME_HANDICAP;
    v.count = track_block_means(t, VIEW_POINTS, v.points).count;
    PL_PUSH(out->all, v);
    if (out->grain == 0) /* it never moved */
        return;
    if (swing_remove(view_track(&v)))
        PL_PUSH(out->all, v);
    v.handicap *= TROUGH_HANDICAP;
    add_floors(out, t, v);
    add_troughs(out, t, v);
    if (!out->fine_count) {
        out->fine_count = track_block_means(t, VIEW_FINE_POINTS, out->fine).count;
        out->fine_by_cycle = by_cycle;
    }
}

/* Whether the cycles came so evenly that their times would show nothing new. */
static bool is_evenly_paced(track cycles)
{
    double first_s = cycles.points[0].time_s, span_s = track_end(cycles)->time_s - first_s;
    for (size_t i = 0; i < cycles.count; i++) {
        double due_s = first_s + span_s * cycles.points[i].x / track_end(cycles)->x;
        if (fabs(cycles.points[i].time_s - due_s) > span_s / 100)
            return false;
    }
    return true;
}

static size_t add_cycle_views(views *out, track cycles)
{
    add_views(out, cycles, true);
    if (cycles.count && !is_evenly_paced(cycles)) {
        for (size_t i = 0; i < cycles.count; i++)
            cycles.points[i].x = cycles.points[i].time_s - cycles.points[0].time_s;
        add_views(out, cycles, false);
    }
    return cycles.count;
}

/* Every reading from the first cycle on: a slow start-up is no part of a quick run's trend. */
static track track_of_readings(const trend_input *input, size_t cycles, track_point *out)
{
    size_t first = 0;
    while (cycles && input->readings[first].cycle == PL_NO_CYCLE)
        first++;
    for (size_t i = first; i < input->count; i++) {
        const pl_reading *reading = &input->readings[i];
        out[i - first] = (track_point){ reading->time_s - input->readings[first].time_s,
                                        reading->value, reading->time_s };
    }
    return (track){ out, input->count - first };
}

void views_take(const trend_input *input, views *out)
{
    *out = (views){ .grain = grain_of(input) };
    if (input->count < TREND_FEWEST_READINGS)
        return;
    track_point *points = pl_resize(NULL, input->count, sizeof *points);
    size_t cycles = add_cycle_views(out, rotation_track(input, CYCLE_ENDS, points));
    if (input->count > 2 * cycles) {
        size_t medians = add_cycle_views(out, rotation_track(input, CYCLE_MEDIANS, points));
        cycles = medians > cycles ? medians : cycles;
    }
    if (input->count > 2 * cycles)
        add_views(out, track_of_readings(input, cycles, points), false);
    free(points);
}
