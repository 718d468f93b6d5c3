#include "report/stacks/verdict.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "report/stacks/garbage.h"

#define SAY(trend, ...) snprintf((trend)->reason, sizeof(trend)->reason, __VA_ARGS__)

static const double LIKELY = 0.02;     /* a chance this small names a leak in a few snapshots */
static const double LEAST_SHARE = 0.1; /* of a leaking heap's growth, to be blamed for it */

static pl_readings curve_of(const timeline *line, const uint32_t *stacks, size_t count)
{
    const pl_profile *profile = &line->recording->profile;
    tally sum = { 0 };
    pl_readings curve = { 0 };
    tally_stacks(&sum, line, stacks, count);
    for (size_t i = 0; i < line->moments.count; i++) {
        const pl_snapshot *snapshot = &profile->snapshots.items[line->moments.items[i].snapshot];
        int32_t cycle = line->by_cycle ? snapshot->cycle : PL_NO_CYCLE;
        if (!profile->partial || sum.points.items[i].bytes > 0 || i + 1 == line->moments.count)
            PL_PUSH(curve, (pl_reading){ snapshot->time_s, sum.points.items[i].bytes, cycle,
                                         cycle != PL_NO_CYCLE });
    }
    tally_clear(&sum);
    return curve;
}

static trend_result trend_of(const pl_readings *curve, const timeline *line)
{
    const pl_recording *recording = line->recording;
    return trend_judge(&(trend_input){ .readings = curve->items,
                                       .count = curve->count,
                                       .unit = PL_UNIT_BYTES,
                                       .step_name = recording->run.step_name,
                                       .cycles = line->by_cycle ? &recording->cycles : NULL,
                                       .exact = !recording->profile.sampled,
                                       .min_growth = recording->criteria.min_growth_bytes });
}

static const heap_total *total_of(heap_totals *totals, const char *heap, const timeline *line)
{
    PL_EACH (total, *totals)
        if (!strcmp(total->heap, heap))
            return total;
    const pl_profile *profile = &line->recording->profile;
    PL_LIST(uint32_t) stacks = { 0 };
    for (uint32_t i = 0; i < profile->stacks.count; i++)
        if (!strcmp(profile->stacks.items[i].heap, heap))
            PL_PUSH(stacks, i);
    pl_readings curve = curve_of(line, stacks.items, stacks.count);
    PL_PUSH(*totals, (heap_total){ heap, trend_of(&curve, line), PL_LAST(curve).value });
    PL_CLEAR(curve);
    PL_CLEAR(stacks);
    return &PL_LAST(*totals);
}

static void describe_steady(suspect *s, const survival_result *growth, const timeline *line)
{
    trend_result *trend = &s->trend;
    double end_s = PL_LAST(line->moments).time_s, share = 1 - growth->rate_from;
    double from_s = timeline_time_s(line, growth->rate_from);
    double per_hour = share * PL_HOUR_S / (end_s - from_s);
    *trend = trend_unknown();
    trend->shape = growth->onset > 0 ? "late-onset" : "linear";
    trend->rate_per_hour = growth->rate * per_hour;
    trend->rate_low = fmax(growth->rate - growth->rate_margin, 0) * per_hour;
    trend->rate_high = (growth->rate + growth->rate_margin) * per_hour;
    trend->rate_per_cycle = growth->rate * share / timeline_cycles_since(line, growth->rate_from);
    trend->onset_s = timeline_time_s(line, growth->onset);
    const char *step_name = line->recording->run.step_name;
    SAY(trend, "It has grown %s for the last %s without slowing%s.",
        trend_pace(trend->rate_per_hour, trend->rate_per_cycle, end_s, PL_UNIT_BYTES, step_name)
            .text,
        trend_span(end_s - trend->onset_s, step_name).text,
        growth->blocks_stay ? ", and its old blocks are still there" : "");
}

static void describe_bounded(suspect *s, const survival_result *growth, const timeline *line)
{
    trend_result *trend = &s->trend;
    *trend = trend_unknown();
    trend->shape = "filled";
    trend->ceiling = 0;
    PL_EACH (reading, s->curve)
        trend->ceiling = fmax(trend->ceiling, reading->value);
    if (growth->pattern == SURVIVAL_SWINGS) {
        trend->shape = "flat";
        SAY(trend, "It rises and falls, and the last snapshot caught it high.");
        return;
    }
    const pl_reading *full = s->curve.items;
    while (full < &PL_LAST(s->curve) &&
           full->value < s->curve.items[0].value + 0.98 * growth->grown_bytes)
        full++;
    trend->warm_up_s = trend->ceiling_at_s = full->time_s;
    SAY(trend, "It grew by %s in the first %s, and stays under %s.",
        pl_bytes(growth->grown_bytes).text,
        trend_span(full->time_s - s->curve.items[0].time_s, line->recording->run.step_name).text,
        pl_bytes(trend->ceiling).text);
}

static void describe_unclear(suspect *s, const survival_result *growth, const timeline *line)
{
    trend_result *trend = &s->trend;
    size_t count = line->moments.count;
    double span_s = PL_LAST(line->moments).time_s - line->moments.items[0].time_s;
    *trend = trend_unknown();
    if (count == 1) {
        SAY(trend, "It holds %s, but one snapshot cannot show growth.",
            pl_bytes(growth->grown_bytes).text);
        return;
    }
    trend->rate_per_hour = growth->grown_bytes / span_s * PL_HOUR_S;
    trend->rate_per_cycle = growth->grown_bytes / timeline_cycles_since(line, 0);
    if (count < 4)
        SAY(trend,
            "It grew by %s, but %zu snapshots cannot tell a leak from a cache or a busy path.",
            pl_bytes(growth->grown_bytes).text, count);
    else
        SAY(trend, "It grew by %s, neither steadily enough for a leak nor to a clear stop.",
            pl_bytes(growth->grown_bytes).text);
}

static void withhold(suspect *s, const char *why)
{
    size_t length = strlen(s->trend.reason);
    snprintf(s->trend.reason + length, sizeof s->trend.reason - length, " %s", why);
    s->verdict = PL_UNDECIDED;
    s->confirmed = false;
}

static bool explains_a_leak(const suspect *s, const timeline *line, heap_totals *totals)
{
    const trend_result *heap = &total_of(totals, s->heap, line)->trend;
    return heap->verdict == PL_LEAK && s->trend.rate_per_hour >= LEAST_SHARE * heap->rate_per_hour;
}

static void judge_few(suspect *s, const stack_group *group, const timeline *line,
                      heap_totals *totals)
{
    if (group->growth.pattern != SURVIVAL_STEADY)
        return;
    s->verdict = PL_LEAK;
    s->confirmed = group->proven;
    /* A recording's snapshots are hours apart. A live run has this few only while warming up. */
    if (line->recording->run.kind != PL_KIND_JUDGE) {
        s->confirmed = false;
        if (!explains_a_leak(s, line, totals))
            withhold(s, "The run is too short to tell that from warm-up.");
    } else if (!s->confirmed && (group->growth.chance > LIKELY || group->growth.slight)) {
        withhold(s, "With so few snapshots that could be luck.");
    }
}

/* Growth that the survival rule cannot prove, such as rare steps or a container that doubles, is a
 * leak if it explains a good part of a heap that leaks. */
static void judge_many(suspect *s, const stack_group *group, const timeline *line,
                       heap_totals *totals)
{
    const survival_result *growth = &group->growth;
    if (group->proven) {
        s->verdict = PL_LEAK;
        s->confirmed = true;
        return;
    }
    if (growth->pattern == SURVIVAL_SETTLED)
        return;
    trend_result own = trend_of(&s->curve, line);
    bool steady = growth->pattern == SURVIVAL_STEADY;
    if (!steady && own.verdict != PL_UNDECIDED) {
        s->trend = own;
        s->verdict = own.verdict;
    }
    if (!steady && own.verdict != PL_LEAK)
        return;
    /* The table of a cache that has filled looks the same, until its next step is overdue. */
    s->confirmed = !strcmp(s->trend.shape, "doubling") &&
                   growth->last_rise_at > fmax(0.5, group->neighbour_full_at);
    s->verdict = PL_LEAK;
    if (!s->confirmed && !explains_a_leak(s, line, totals))
        withhold(s, "Among so many call stacks that could be luck.");
}

static bool is_beneath_a_ceiling(const suspect *s, const timeline *line, heap_totals *totals)
{
    PL_EACH (ceiling, line->recording->criteria.ceilings) {
        const char *name = ceiling->series;
        bool covers = !strcmp(name, "process/private") ||
                      (!strncmp(name, "heap/", 5) && !strcmp(name + 5, s->heap));
        if (covers && total_of(totals, s->heap, line)->bytes < ceiling->value)
            return true;
    }
    return false;
}

void suspect_judge(suspect *s, const stack_group *group, const timeline *line, heap_totals *totals)
{
    const pl_recording *recording = line->recording;
    const survival_result *growth = &group->growth;
    s->curve = curve_of(line, group->stacks.items, group->stacks.count);
    bool bounded = growth->pattern == SURVIVAL_SETTLED || growth->pattern == SURVIVAL_SWINGS;
    s->verdict = bounded ? PL_BOUNDED : PL_UNDECIDED;
    if (growth->pattern == SURVIVAL_STEADY)
        describe_steady(s, growth, line);
    else if (bounded)
        describe_bounded(s, growth, line);
    else
        describe_unclear(s, growth, line);
    if (line->moments.count < SURVIVAL_MANY_SNAPSHOTS)
        judge_few(s, group, line, totals);
    else
        judge_many(s, group, line, totals);

    if (s->verdict == PL_LEAK && is_beneath_a_ceiling(s, line, totals))
        withhold(s, "Its heap is still beneath the declared ceiling.");
    if (s->verdict == PL_LEAK && recording->profile.sampled &&
        growth->grown_bytes < recording->criteria.min_growth_bytes)
        withhold(s, "That is less than --min-growth.");
    const pl_stack *stack = &recording->profile.stacks.items[group->stacks.items[0]];
    s->may_be_garbage = s->verdict == PL_LEAK &&
                        garbage_is_collected_stack(&recording->profile, stack) &&
                        garbage_awaits_collection(line);
    if (s->may_be_garbage)
        withhold(s, "It may be garbage: its collector has not run yet.");
    pl_rate tolerate = recording->criteria.tolerate;
    double rate = tolerate.per_cycle ? s->trend.rate_per_cycle : s->trend.rate_per_hour;
    s->tolerated = s->verdict == PL_LEAK && tolerate.amount > 0 && rate <= tolerate.amount * 1.001;
    s->suppressed = group->suppressed;
    s->trend.verdict = s->verdict;
}
