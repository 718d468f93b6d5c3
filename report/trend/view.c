#include "report/trend/view.h"

#include <math.h>

#include "report/trend/rotation.h"

/* A view with fewer points shows less of the shape, so it must be that much quieter to win. */
static const struct {
    size_t blocks;
    double handicap;
} trough_views[] = { { 64, 1.2 }, { 40, 1.3 }, { 24, 1.4 }, { 16, 1.5 }, { 11, 1.8 } };

/* A program that a leak slows down bends against time, but not against its cycles. */
#define TIME_HANDICAP 1.15

typedef struct {
    view best;
    double noise;
} view_contest;

static double grain_of(const trend_input *input)
{
    double smallest = INFINITY, largest = 0;
    for (size_t i = 1; i < input->count; i++) {
        double value = input->readings[i].value, step = fabs(value - input->readings[i - 1].value);
        if (step > 0 && step < smallest)
            smallest = step;
        if (fabs(value) > largest)
            largest = fabs(value);
    }
    /* Tables keep three digits at least, so a coarser step than that is an event. */
    return isinf(smallest) ? 0 : fmin(smallest, largest / 100);
}

static void enter(view_contest *contest, const view *candidate, double handicap)
{
    if (candidate->count < 10)
        return;
    track warm = track_from(view_track(candidate), candidate->count / 5);
    double noise = handicap * (track_roughness(warm) + candidate->grain) / sqrt(warm.count);
    if (noise < contest->noise)
        *contest = (view_contest){ *candidate, noise };
}

static double tilt_of(track t)
{
    return fmax(0, track_slope(track_from(t, t.count / 3)));
}

static void enter_views(view_contest *contest, track t, view candidate, double handicap)
{
    if (t.count < TREND_FEWEST_READINGS)
        return;
    size_t blocks = VIEW_POINTS;
    candidate.count = track_block_means(t, blocks, candidate.points).count;
    enter(contest, &candidate, handicap);
    double tilt = tilt_of(t);
    candidate.troughs = true;
    for (size_t i = 0; i < PL_COUNT(trough_views); i++) {
        blocks = trough_views[i].blocks;
        if (t.count < 2 * blocks)
            continue;
        candidate.count = track_block_floors(t, blocks, tilt, candidate.points).count;
        enter(contest, &candidate, handicap * trough_views[i].handicap);
    }
}

static void enter_cycle_views(view_contest *contest, track cycles, double grain)
{
    enter_views(contest, cycles, (view){ .by_cycle = true, .grain = grain }, 1);
    for (size_t i = 0; i < cycles.count; i++)
        cycles.points[i].x = cycles.points[i].time_s - cycles.points[0].time_s;
    enter_views(contest, cycles, (view){ .grain = grain }, TIME_HANDICAP);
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
    *out = (views){ 0 };
    if (input->count < TREND_FEWEST_READINGS)
        return;
    double grain = grain_of(input);
    view_contest contest = { .noise = INFINITY };
    track_point *points = pl_resize(NULL, input->count, sizeof *points);
    track cycles = rotation_track(input, CYCLE_ENDS, points);
    enter_cycle_views(&contest, cycles, grain);
    if (input->count > 2 * cycles.count) {
        track medians = rotation_track(input, CYCLE_MEDIANS, points);
        enter_cycle_views(&contest, medians, grain);
        cycles.count = fmax(cycles.count, medians.count);
    }
    track all = track_of_readings(input, cycles.count, points);
    if (all.count > 2 * cycles.count)
        enter_views(&contest, all, (view){ .grain = grain }, TIME_HANDICAP);
    out->quietest = contest.best;
    double tilt = tilt_of(all);
    for (size_t i = 0; i < PL_COUNT(out->coarse); i++) {
        view *coarse = &out->coarse[i];
        size_t blocks = i ? 11 : 16;
        *coarse = (view){ .troughs = true, .grain = grain };
        if (all.count >= 4 * blocks)
            coarse->count = track_block_floors(all, blocks, tilt, coarse->points).count;
    }
    out->fine_count = track_block_means(all, PL_COUNT(out->fine_points), out->fine_points).count;
    free(points);
}
