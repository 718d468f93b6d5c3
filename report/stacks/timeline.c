#include "report/stacks/timeline.h"

#include <math.h>

#include "report/stats/gains.h"
#include "report/stats/thresholds.h"
#include "report/trend/trend.h"

/* The cycles finished by this time, with a fraction for the one under way. */
static double cycles_at(const pl_cycles *cycles, double time_s)
{
    size_t low = PL_PARTITION_POINT(cycle, *cycles, cycle->end_s <= time_s);
    if (low == cycles->count)
        return PL_LAST(*cycles).number;
    const pl_cycle *next = &cycles->items[low];
    double done =
        time_s > next->start_s ? (time_s - next->start_s) / (next->end_s - next->start_s) : 0;
    return next->number - 1 + done;
}

static double progress(const timeline *line, double time_s)
{
    return line->by_cycle ? cycles_at(&line->recording->cycles, time_s) : time_s;
}

/* Most snapshots must be those of cycles: a target may stop marking them and run on. */
static bool follows_cycles(const pl_recording *recording)
{
    const pl_cycles *cycles = &recording->cycles;
    if (!cycles->count)
        return false;
    size_t later = 0;
    PL_EACH (snapshot, recording->profile.snapshots)
        later += snapshot->cycle >= PL_LAST(*cycles).number;
    return later <= 2 + EARLY_SHARE * recording->profile.snapshots.count;
}

double timeline_halfway_s(const pl_recording *recording)
{
    const pl_cycles *cycles = &recording->cycles;
    return follows_cycles(recording) && cycles->count >= FEWEST_READINGS
               ? cycles->items[cycles->count / 2].start_s
               : recording->run.duration_s / 2;
}

double timeline_gain(const pl_recording *recording, const trend_result *trend)
{
    return follows_cycles(recording) && isfinite(trend->rate_per_cycle)
               ? trend->rate_per_cycle * (double)recording->cycles.count
               : trend->rate_per_hour * recording->run.duration_s / PL_HOUR_S;
}

static void choose_moments(timeline *line)
{
    const pl_recording *recording = line->recording;
    const pl_profile *profile = &recording->profile;
    size_t regular = 0;
    PL_EACH (snapshot, profile->snapshots)
        regular += !snapshot->label;
    double window_s = recording->criteria.window_s;
    for (uint32_t i = 0; i < profile->snapshots.count; i++) {
        const pl_snapshot *snapshot = &profile->snapshots.items[i];
        /* One that the user asked for shows some other point of the cycle. */
        if ((snapshot->label && regular >= GAINS_MOST) ||
            (window_s > 0 && snapshot->time_s < PL_LAST(profile->snapshots).time_s - window_s))
            continue;
        timeline_moment moment = { i, progress(line, snapshot->time_s), snapshot->time_s };
        if (line->moments.count &&
            (moment.at <= PL_LAST(line->moments).at || (line->by_cycle && moment.at < 1))) {
            if (line->moments.count > 1)
                continue;
            line->moments.count--; /* start-up, before the first cycle */
        }
        PL_PUSH(line->moments, moment);
    }
}

static void thin_moments(timeline *line)
{
    size_t count = line->moments.count, kept = PL_MIN(count, CURVE_MOST_FITTED);
    for (size_t i = 1; i < kept; i++)
        line->moments.items[i] = line->moments.items[i * (count - 1) / (kept - 1)];
    line->moments.count = kept;
}

/* By snapshot. */
static double *total_bytes(const pl_profile *profile)
{
    double *bytes = pl_alloc(profile->snapshots.count + 1, sizeof *bytes);
    PL_EACH (stack, profile->stacks)
        PL_EACH (held, stack->usage)
            bytes[held->snapshot] +=
                (double)held->bytes - (held > stack->usage.items ? (double)held[-1].bytes : 0);
    for (size_t i = 1; i < profile->snapshots.count; i++)
        bytes[i] += bytes[i - 1];
    return bytes;
}

/* Memory that is freed only at exit leaks all the same. */
static void drop_teardown(timeline *line)
{
    const pl_recording *recording = line->recording;
    if (recording->profile.ages_estimated)
        return;
    PL_AUTO double *bytes = total_bytes(&recording->profile);
    PL_AUTO pl_readings totals = { 0 };
    PL_EACH (moment, line->moments)
        PL_PUSH(totals, (pl_reading){ .time_s = moment->time_s, .value = bytes[moment->snapshot] });
    size_t count = totals.count;
    bool fell_at_exit = recording->run.end == PL_END_TARGET_EXITED && count >= GAINS_MOST &&
                        totals.items[count - 1].value < totals.items[count - 2].value;
    line->moments.count = PL_MIN(trend_before_shutdown(totals.items, count), count - fell_at_exit);
}

/* The latest census, and the one before it that is nearest to a fifth of the run earlier. */
static void choose_censuses(timeline *line, double origin, double span)
{
    const pl_profile *profile = &line->recording->profile;
    for (uint32_t i = (uint32_t)profile->snapshots.count; i-- > 0;) {
        const pl_snapshot *snapshot = &profile->snapshots.items[i];
        double at = (progress(line, snapshot->time_s) - origin) / span;
        if (!snapshot->has_census || (at > 1 && i > PL_LAST(line->moments).snapshot + 1))
            continue;
        double wanted = line->census_at - 2 * OLD_SHARE;
        if (line->census == PL_NONE) {
            line->census = i;
            line->census_at = fmin(at, 1);
        } else if (at < line->census_at - SMALL_SHARE &&
                   (line->earlier_census == PL_NONE ||
                    fabs(at - wanted) < fabs(line->earlier_census_at - wanted))) {
            line->earlier_census = i;
            line->earlier_census_at = at;
        }
    }
}

static int by_start(const void *a, const void *b)
{
    const timeline_stretch *x = a, *y = b;
    return x->from_s != y->from_s ? PL_ORDER(x->from_s, y->from_s) : PL_ORDER(x->to_s, y->to_s);
}

static void place_epochs(timeline *line, double origin, double span)
{
    const pl_profile *profile = &line->recording->profile;
    PL_EACH (epoch, profile->epochs)
        PL_PUSH(line->stretches,
                (timeline_stretch){ .from_s = epoch->from_s, .to_s = epoch->to_s });
    PL_SORT(line->stretches, by_start);
    size_t distinct = 0;
    PL_EACH (stretch, line->stretches) {
        stretch->from = (progress(line, stretch->from_s) - origin) / span;
        stretch->to = (progress(line, stretch->to_s) - origin) / span;
        if (!distinct || by_start(stretch, &line->stretches.items[distinct - 1]))
            line->stretches.items[distinct++] = *stretch;
    }
    line->stretches.count = distinct;
    line->stretch_of_epoch = pl_alloc(profile->epochs.count, sizeof(uint32_t));
    for (size_t i = 0; i < profile->epochs.count; i++) {
        const pl_epoch *epoch = &profile->epochs.items[i];
        timeline_stretch key = { .from_s = epoch->from_s, .to_s = epoch->to_s };
        const timeline_stretch *found =
            bsearch(&key, line->stretches.items, distinct, sizeof key, by_start);
        line->stretch_of_epoch[i] = found ? (uint32_t)(found - line->stretches.items) : 0;
    }
}

timeline timeline_of(const pl_recording *recording)
{
    timeline line = { .recording = recording,
                      .by_cycle = follows_cycles(recording),
                      .census = PL_NONE,
                      .earlier_census = PL_NONE };
    choose_moments(&line);
    if (!line.moments.count)
        return line;
    thin_moments(&line);
    drop_teardown(&line);
    double origin = line.moments.items[0].at;
    double span = line.moments.count > 1 ? PL_LAST(line.moments).at - origin : 1;
    PL_EACH (moment, line.moments)
        moment->at = (moment->at - origin) / span;
    choose_censuses(&line, origin, span);
    place_epochs(&line, origin, span);
    return line;
}

double timeline_time_s(const timeline *line, double at)
{
    const timeline_moment *m = line->moments.items, *last = &PL_LAST(line->moments);
    while (m < last && m[1].at <= at)
        m++;
    if (m == last || at <= m->at)
        return m->time_s;
    return m->time_s + (m[1].time_s - m->time_s) * (at - m->at) / (m[1].at - m->at);
}

double timeline_position(const timeline *line, double time_s)
{
    const timeline_moment *m = &PL_LAST(line->moments);
    while (m > line->moments.items && !(m->time_s <= time_s))
        m--;
    return m->at;
}

double timeline_cycles_since(const timeline *line, double at)
{
    const pl_cycles *cycles = &line->recording->cycles;
    if (!cycles->count)
        return NAN;
    double end = cycles_at(cycles, PL_LAST(line->moments).time_s);
    double count = line->by_cycle
                       ? (1 - at) * (end - cycles_at(cycles, line->moments.items[0].time_s))
                       : end - cycles_at(cycles, timeline_time_s(line, at));
    return count > 0 ? count : NAN;
}

pl_usage timeline_held(const timeline *line, uint32_t stack)
{
    return pl_stack_usage_at(timeline_stack(line, stack), PL_LAST(line->moments).snapshot);
}

int64_t timeline_gained(const timeline *line, uint32_t stack)
{
    return timeline_held(line, stack).bytes - timeline_bytes_at(line, stack, 0);
}

int64_t timeline_bytes_at(const timeline *line, uint32_t stack, size_t moment)
{
    return pl_stack_usage_at(timeline_stack(line, stack), line->moments.items[moment].snapshot)
        .bytes;
}

void timeline_clear(timeline *line)
{
    free(line->moments.items);
    free(line->stretches.items);
    free(line->stretch_of_epoch);
    *line = (timeline){ 0 };
}
