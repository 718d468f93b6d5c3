#include "report/trend/rotation.h"

#include <math.h>
#include <string.h>

#include "report/stats/sample.h"
#include "report/stats/thresholds.h"
#include "store/model/script.h"

#define LONGEST_ROTATION 48
#define ROTATION_SAMPLE 512 /* cycles enough to find the length of a rotation in */

/* x is the cycle's own number. */
static curve sample_cycles(const trend_input *input, cycle_sample sample, curve_point *out)
{
    const pl_reading *readings = input->readings;
    PL_AUTO double *values = pl_resize(NULL, input->count, sizeof *values);
    curve cycles = { out, 0 };
    for (size_t first = 0, end; first < input->count; first = end) {
        int32_t cycle = readings[first].cycle;
        const pl_reading *ending = NULL;
        for (end = first; end < input->count && readings[end].cycle == cycle; end++) {
            values[end - first] = readings[end].value;
            if (readings[end].ends_cycle)
                ending = &readings[end];
        }
        if (cycle == PL_NO_CYCLE || (cycles.count && cycle <= curve_end(cycles)->x))
            continue;
        if (sample == CYCLE_ENDS && ending)
            out[cycles.count++] = (curve_point){ cycle, ending->value, ending->time_s };
        else if (sample == CYCLE_MEDIANS && (ending || end < input->count))
            out[cycles.count++] = (curve_point){ cycle, sample_median(values, end - first),
                                                 readings[first + (end - first - 1) / 2].time_s };
    }
    return cycles;
}

/* The smallest lag at which the differences are nearly the steadiest. */
static size_t rotation_length(curve cycles)
{
    size_t recent = PL_MIN(ROTATION_SAMPLE, (size_t)((1 - START_UP_SHARE) * cycles.count));
    const curve_point *points = curve_from(cycles, cycles.count - recent).points;
    size_t longest = PL_MIN(LONGEST_ROTATION, recent / FEWEST_VISITS), length = 1;
    double spread[LONGEST_ROTATION + 1] = { 0 }, steadiest = INFINITY;
    for (size_t lag = 1; lag <= longest; lag++) {
        double usual = 0;
        for (size_t i = lag; i < recent; i++)
            usual += points[i].y - points[i - lag].y;
        usual /= recent - lag;
        for (size_t i = lag; i < recent; i++)
            spread[lag] += fabs(points[i].y - points[i - lag].y - usual);
        spread[lag] /= recent - lag;
        steadiest = fmin(steadiest, spread[lag]);
    }
    while (length < longest && spread[length] > CLEAR_FACTOR * steadiest)
        length++;
    return length;
}

/* Each of these numbers the groups of cycles that should be the same size, and counts them. */
static size_t group_by_place(curve cycles, uint32_t *groups)
{
    size_t length = rotation_length(cycles);
    for (size_t i = 0; i < cycles.count; i++)
        groups[i] = i < length ? i : groups[i - length];
    return length;
}

static bool is_idle(const pl_strings *levels, uint32_t level)
{
    return levels && level < levels->count && !strcmp(levels->items[level], PL_IDLE_LEVEL);
}

/* An idle cycle still holds whichever level was loaded before it. */
static size_t group_by_level(curve cycles, const trend_input *input, uint32_t *groups)
{
    const pl_cycles *known = input->cycles;
    size_t count = 0, at = 0;
    for (size_t i = 0; known && known->count && i < cycles.count; i++) {
        while (at + 1 < known->count && known->items[at].number < cycles.points[i].x)
            at++;
        uint32_t level = known->items[at].level;
        groups[i] = level == PL_NONE ? 0 : level + 1;
        if (i && is_idle(input->levels, level))
            groups[i] = groups[i - 1];
        if (groups[i] >= count)
            count = groups[i] + 1;
    }
    return count;
}

/* How far each cycle lies above the line between the nearest visits to the reference group. */
static void measure_excess(curve cycles, const uint32_t *groups, uint32_t reference, double *excess)
{
    const curve_point *before = NULL, *after = NULL;
    double slope = 0;
    for (size_t i = 0, next = 0; i < cycles.count; i++) {
        const curve_point *point = &cycles.points[i];
        for (; next < cycles.count && (!before || after->x < point->x); next++)
            if (groups[next] == reference) {
                before = after;
                after = &cycles.points[next];
                slope = before ? (after->y - before->y) / (after->x - before->x) : 0;
            }
        excess[i] = before ? point->y - before->y - slope * (point->x - before->x) : 0;
    }
}

/* What each group usually holds above the average. The caller frees it. */
static double *usual_sizes(curve cycles, const uint32_t *groups, size_t group_count)
{
    PL_AUTO size_t *ends = pl_alloc(group_count + 1, sizeof *ends);
    PL_AUTO double *excess = pl_resize(NULL, cycles.count, sizeof *excess);
    PL_AUTO double *sorted = pl_resize(NULL, cycles.count, sizeof *sorted);
    double *usual = pl_alloc(group_count, sizeof *usual), average = 0;
    uint32_t commonest = 0;
    for (size_t i = 0; i < cycles.count; i++)
        if (++ends[groups[i] + 1] > ends[commonest + 1])
            commonest = groups[i];
    measure_excess(cycles, groups, commonest, excess);
    for (size_t group = 0; group < group_count; group++)
        ends[group + 1] += ends[group];
    for (size_t i = 0; i < cycles.count; i++)
        sorted[ends[groups[i]]++] = excess[i];
    for (size_t group = 0, first = 0; group < group_count; first = ends[group++]) {
        size_t visits = ends[group] - first;
        usual[group] = visits ? sample_median(sorted + first, visits) : 0;
        average += usual[group] * visits / cycles.count;
    }
    for (size_t group = 0; group < group_count; group++)
        usual[group] -= average;
    return usual;
}

static void subtract_sizes(curve cycles, const uint32_t *groups, const double *sizes)
{
    for (size_t i = 0; i < cycles.count; i++)
        cycles.points[i].y -= sizes[groups[i]];
}

/* Levels the cycles out if that makes them clearly smoother. */
static void try_grouping(curve cycles, const uint32_t *groups, size_t group_count)
{
    if (group_count < 2 || (group_count - 1) * FEWEST_VISITS > cycles.count)
        return;
    PL_AUTO double *sizes = usual_sizes(cycles, groups, group_count);
    size_t first = cycles.count > ROTATION_SAMPLE ? cycles.count - ROTATION_SAMPLE : 0;
    curve recent = curve_from(cycles, first);
    curve trial = { pl_copy(recent.points, recent.count * sizeof *recent.points), recent.count };
    subtract_sizes(trial, groups + first, sizes);
    if (curve_roughness(trial) < SMOOTHER_SHARE * curve_roughness(recent))
        subtract_sizes(cycles, groups, sizes);
    free(trial.points);
}

curve rotation_curve(const trend_input *input, cycle_sample sample, curve_point *out)
{
    curve cycles = sample_cycles(input, sample, out);
    double last_s = input->readings[input->count - 1].time_s;
    if (!cycles.count ||
        last_s - curve_end(cycles)->time_s > EARLY_SHARE * (last_s - input->readings[0].time_s))
        return (curve){ out, 0 };
    PL_AUTO uint32_t *groups = pl_alloc(cycles.count, sizeof *groups);
    try_grouping(cycles, groups, group_by_level(cycles, input, groups));
    try_grouping(cycles, groups, group_by_place(cycles, groups));
    double origin = out[0].x;
    for (size_t i = 0; i < cycles.count; i++)
        out[i].x -= origin;
    return cycles;
}
