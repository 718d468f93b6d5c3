/* Apply policy: what the user has declared, tolerates or suppresses; and how near a limit is. */
#include <math.h>

#include "report/findings/steps.h"
#include "report/stats/thresholds.h"

/* A leak is held to its rate; growth that is in doubt, to the most that it could be. */
static bool is_within_tolerance(const pl_recording *recording, const trend_result *trend)
{
    pl_rate tolerate = recording->criteria.tolerate;
    double seen = trend->rise * PL_HOUR_S / (recording->run.duration_s - trend->rise_from_s);
    double rate = trend_grows_steadily(trend) ? trend->rate_per_hour : fmax(trend->rate_high, seen);
    if (tolerate.per_cycle)
        rate *= trend->rate_per_cycle / trend->rate_per_hour;
    bool measured = trend->rule != RULE_FEW_READINGS && trend->rule != RULE_FEW_CYCLES;
    return trend->verdict != PL_BOUNDED && measured && tolerate.amount > 0 &&
           (float)rate <= (float)tolerate.amount;
}

/* A rate tells of one kind of growth. Any other, such as a late burst, shows in what is left when
 * the tolerated line is taken away. */
static trend_result judge_beyond_tolerance(analysis *a, const series_finding *series)
{
    pl_rate tolerate = a->recording->criteria.tolerate;
    PL_AUTO pl_readings rest = remainder_of(a, series);
    PL_AUTO stack_list aside = { 0 };
    PL_EACH (s, a->found->suspects)
        if (s->suppressed && analysis_heap_of(a, s) == series)
            stacks_append(&aside, s->stacks);
    if (aside.count) {
        PL_AUTO pl_readings suppressed = tally_readings(&a->line, aside);
        remainder_subtract(&rest, suppressed);
    }
    int32_t cycle = 0;
    PL_EACH (reading, rest) {
        cycle = PL_MAX(cycle, reading->cycle);
        reading->value -=
            tolerate.amount * (tolerate.per_cycle ? cycle : reading->time_s / PL_HOUR_S);
    }
    trend_input input = analysis_input(a, series, rest);
    input.exact = input.wants_sensitivity = false;
    return trend_judge(&input);
}

/* A ceiling on the whole process covers its heaps. NAN if there is none. */
static double declared_ceiling(const analysis *a, const series_finding *series)
{
    const pl_bounds *ceilings = &a->recording->criteria.ceilings;
    const series_finding *memory = findings_of_kind(a->found, PL_SERIES_PRIVATE);
    double ceiling = pl_bound_on(ceilings, series->series->name);
    bool is_covered = memory && isnan(ceiling) && pl_series_heap(series->series->name);
    return is_covered ? pl_bound_on(ceilings, memory->series->name) : ceiling;
}

static trend_result hold_to_ceiling(const analysis *a, const series_finding *series,
                                    trend_result trend)
{
    double ceiling = series ? declared_ceiling(a, series) : NAN;
    if (trend.verdict != PL_LEAK || !series || !(series->recent_peak <= ceiling))
        return trend;
    trend = trend_under_rule(&trend, RULE_BENEATH_CEILING);
    trend.wait_s = (ceiling - series->recent_peak) / trend.rate_per_hour * PL_HOUR_S;
    return trend;
}

static bool is_let_pass(const suspect *s)
{
    return s->tolerated || suspect_is_suppressed(s);
}

/* A leak that is let pass is still reported as one. */
static void apply_to_series(analysis *a, series_finding *series)
{
    trend_result trend = series->weighed;
    bool has_suppressed = false, has_tolerated = false;
    PL_EACH (s, a->found->suspects) {
        has_suppressed |= suspect_is_suppressed(s) && analysis_heap_of(a, s) == series;
        has_tolerated |= s->tolerated && analysis_heap_of(a, s) == series;
    }
    if (has_suppressed && trend.verdict != PL_BOUNDED) {
        trend_result rest = weigh_held_heap(
            a, series, account_for_heap_without(a, series, suspect_is_suppressed), true);
        series->tolerated = rest.verdict == PL_BOUNDED;
        series->without_suppressed =
            !series->tolerated && (trend.verdict == PL_LEAK || rest.verdict != PL_LEAK);
        trend = series->without_suppressed ? rest : trend;
    }
    if (!series->tolerated && series->series->unit == PL_UNIT_BYTES &&
        is_within_tolerance(a->recording, &trend)) {
        trend_result beyond = judge_beyond_tolerance(a, series);
        if (beyond.verdict == PL_BOUNDED && has_tolerated) {
            trend_result others = account_for_heap_without(a, series, is_let_pass);
            beyond = others.verdict == PL_BOUNDED || is_within_tolerance(a->recording, &others)
                         ? beyond
                         : others;
        }
        series->tolerated = beyond.verdict == PL_BOUNDED || beyond.rule == RULE_FEW_READINGS;
        trend = series->tolerated ? trend : beyond;
    }
    series->trend = series->tolerated ? trend : hold_to_ceiling(a, series, trend);
}

static void follow_heap(series_finding *memory)
{
    const series_finding *heap = memory->follows;
    if (memory->trend.verdict == PL_BOUNDED || memory->tolerated)
        return;
    memory->tolerated = heap->tolerated;
    if (!heap->tolerated && memory->trend.verdict == PL_LEAK)
        memory->trend = private_following(&memory->weighed, &heap->trend);
}

/* Each lost thread or mapping also shows in a count, and a thread's guard page in one more. */
static bool is_count_excused(const findings *found, const series_finding *count)
{
    double gain = 0;
    PL_EACH (s, found->suspects)
        PL_EACH (heap, found->series) {
            bool thread = heap->kind == PL_SERIES_THREAD_STACKS;
            double each = count->kind == PL_SERIES_MAPPINGS
                              ? 2 * thread + (heap->kind == PL_SERIES_MMAP)
                              : thread && count->kind == PL_SERIES_THREADS;
            if (each && heap->tolerated && s->trend.verdict == PL_LEAK && findings_holds(heap, s))
                gain += each * timeline_gain(found->recording, &s->trend) * s->trend.rate_high /
                        s->trend.rate_per_hour * (double)s->blocks / (double)s->bytes;
        }
    return gain > 0 && count->trend.verdict != PL_BOUNDED &&
           timeline_gain(found->recording, &count->trend) <= (1 + SMALL_SHARE) * gain;
}

static void choose_limit(series_finding *found)
{
    const pl_series *series = found->series;
    found->limit = found->budget;
    found->limit_name = isnan(found->budget) ? NULL : "its budget";
    if (series->limit > 0 && !(found->budget <= series->limit)) {
        found->limit = series->limit;
        found->limit_name = series->limit_name ? series->limit_name : "its limit";
    }
    trend_result *trend = &found->trend;
    double room = trend->shape == SHAPE_AT_LIMIT ? 0 : fmax(0, found->limit - found->recent_peak);
    if (trend->verdict == PL_LEAK && !isnan(found->limit))
        trend->time_to_limit_s = room / trend->rate_per_hour * PL_HOUR_S;
}

void apply_policy(analysis *a)
{
    findings *found = a->found;
    PL_EACH (s, found->suspects) {
        s->suppressed |= s->backs && s->backs->suppressed;
        s->tolerated = s->unit == PL_UNIT_BYTES && trend_grows_steadily(&s->weighed) &&
                       is_within_tolerance(a->recording, &s->weighed);
        s->trend =
            s->contained ? s->weighed : hold_to_ceiling(a, analysis_heap_of(a, s), s->weighed);
        s->confirmed = (s->sure || s->trend.rule == RULE_LOST) && s->trend.verdict == PL_LEAK;
    }
    PL_EACH (series, found->series)
        apply_to_series(a, series);
    PL_EACH (series, found->series) {
        if (series->follows)
            follow_heap(series);
        if (series->series->unit == PL_UNIT_COUNT)
            series->tolerated |= is_count_excused(found, series);
        series->fails_run =
            series->trend.verdict == PL_LEAK && series->series->decides && !series->tolerated;
        choose_limit(series);
    }
}
