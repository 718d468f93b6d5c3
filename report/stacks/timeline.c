#include "report/stacks/timeline.h"

#include <math.h>

enum { FEWEST_CYCLES = 8 };

/* The cycles finished by this time, with a fraction for the one under way. */
static double cycles_at(const pl_cycles *cycles, double time_s)
{
    size_t low = 0, high = cycles->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (cycles->items[middle].end_s <= time_s)
            low = middle + 1;
        else
            high = middle;
    }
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
    if (cycles->count < FEWEST_CYCLES)
        return false;
    size_t later = 0;
    PL_EACH (snapshot, recording->profile.snapshots)
        later += snapshot->cycle >= PL_LAST(*cycles).number;
    return later <= 2 + recording->profile.snapshots.count / 4;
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
        if ((snapshot->label && regular >= SURVIVAL_MANY_SNAPSHOTS) ||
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

static double total_at(const timeline *line, size_t moment)
{
    double total = 0;
    PL_EACH (stack, line->recording->profile.stacks)
        total += (double)pl_stack_usage_at(stack, line->moments.items[moment].snapshot).bytes;
    return total;
}

/* Memory that is freed only at exit leaks all the same. So a target that ended itself is judged up
 * to its last peak, and any other recording up to a final collapse. */
static void drop_teardown(timeline *line)
{
    enum { MOST_DROPPED = 3, COMPARED = 3, PEAK_PARTS = 10 };
    size_t count = line->moments.count;
    if (line->recording->profile.ages_estimated || count <= COMPARED + 1)
        return;
    double last = total_at(line, count - 1);
    if (line->recording->run.end == PL_END_TARGET_EXITED && count >= SURVIVAL_MANY_SNAPSHOTS) {
        double peak = last;
        for (size_t dropped = 1; dropped <= (line->by_cycle ? 1 : count / PEAK_PARTS); dropped++) {
            double total = total_at(line, count - 1 - dropped);
            if (total > peak)
                line->moments.count = count - dropped;
            peak = fmax(peak, total);
        }
        return;
    }
    for (size_t dropped = MOST_DROPPED; dropped; dropped--) {
        if (count < 2 * dropped + COMPARED)
            continue;
        double least = INFINITY;
        for (size_t i = 1; i <= COMPARED; i++)
            least = fmin(least, total_at(line, count - dropped - i));
        if (fmax(total_at(line, count - dropped), last) < least / 2) {
            line->moments.count -= dropped;
            return;
        }
    }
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
        double wanted = line->census_at - 0.2;
        if (line->census == PL_NONE) {
            line->census = i;
            line->census_at = fmin(at, 1);
        } else if (at < line->census_at - 0.05 &&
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

void timeline_clear(timeline *line)
{
    free(line->moments.items);
    free(line->stretches.items);
    free(line->stretch_of_epoch);
    *line = (timeline){ 0 };
}

static void add_usage(tally *sum, const timeline *line, const pl_stack *stack)
{
    pl_usage held = { 0 };
    size_t next = 0;
    for (size_t i = 0; i < line->moments.count; i++) {
        while (next < stack->usage.count &&
               stack->usage.items[next].snapshot <= line->moments.items[i].snapshot)
            held = stack->usage.items[next++];
        sum->points.items[i].bytes += (double)held.bytes;
        sum->points.items[i].blocks += (double)held.blocks;
    }
}

static bool add_cohorts(tally *sum, const timeline *line, const pl_stack *stack)
{
    bool any = false;
    PL_EACH (cohort, stack->cohorts) {
        survival_cohort *slot = &sum->cohorts.items[line->stretch_of_epoch[cohort->epoch]];
        if (cohort->snapshot == line->census) {
            slot->bytes += (double)cohort->bytes;
            slot->blocks += (double)cohort->blocks;
            any = true;
        } else if (cohort->snapshot == line->earlier_census) {
            slot->earlier_blocks += (double)cohort->blocks;
        }
    }
    return any;
}

survival_input tally_stacks(tally *sum, const timeline *line, const uint32_t *stacks, size_t count)
{
    const pl_profile *profile = &line->recording->profile;
    sum->points.count = sum->cohorts.count = sum->listed.count = 0;
    PL_EACH (moment, line->moments)
        PL_PUSH(sum->points, (survival_point){ .at = moment->at });
    PL_EACH (stretch, line->stretches)
        PL_PUSH(sum->cohorts, (survival_cohort){ .from = stretch->from, .to = stretch->to });
    bool aged = false;
    for (size_t i = 0; i < count; i++) {
        add_usage(sum, line, &profile->stacks.items[stacks[i]]);
        aged |= add_cohorts(sum, line, &profile->stacks.items[stacks[i]]);
    }
    PL_EACH (point, sum->points)
        if (!profile->partial || point->bytes > 0 || point == &PL_LAST(sum->points))
            PL_PUSH(sum->listed, *point);
    return (survival_input){
        .points = sum->listed.items,
        .count = sum->listed.count,
        .cohorts = sum->cohorts.items,
        .cohort_count = aged && line->earlier_census != PL_NONE ? sum->cohorts.count : 0,
        .census_at = line->census_at,
        .earlier_census_at = line->earlier_census_at,
        .sampled = profile->sampled,
        .min_growth = line->recording->criteria.min_growth_bytes,
    };
}

void tally_clear(tally *sum)
{
    free(sum->points.items);
    free(sum->cohorts.items);
    free(sum->listed.items);
    *sum = (tally){ 0 };
}
