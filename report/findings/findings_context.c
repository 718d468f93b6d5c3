#include "report/findings/findings_context.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "report/findings/findings_series.h"
#include "report/findings/findings_stacks.h"
#include "store/base/text.h"

#define FEWEST_LEDGERS 3
#define FRESH_SHARE 0.7 /* of the run: what was last read before this says nothing of the end */

static series_finding *find(findings *found, const char *name)
{
    return (series_finding *)findings_series(found, name);
}

/* A leak is held to its rate; growth that is in doubt, to the most that it could be. */
static bool within_tolerance(const series_finding *series, pl_rate tolerate)
{
    const trend_result *trend = &series->trend;
    bool leaks = trend->verdict == PL_LEAK;
    double rate = leaks ? trend->rate_per_hour : trend->rate_high;
    if (tolerate.per_cycle)
        rate *= trend->rate_per_cycle / trend->rate_per_hour;
    return series->series->unit == PL_UNIT_BYTES && trend->verdict != PL_BOUNDED &&
           (leaks || series->samples >= TREND_FEWEST_READINGS) && tolerate.amount > 0 &&
           rate <= 1.001 * tolerate.amount;
}

/* A leak that is let pass is still reported as one. */
static bool weigh_stacks_and_excuses(const findings *found, series_finding *series, pl_error *err)
{
    trend_result whole = series->trend;
    if (whole.verdict != PL_BOUNDED && !findings_take_off_suppressed(found, series, err))
        return false;
    findings_weigh_stacks(found, series);
    series->tolerated = within_tolerance(series, found->recording->criteria.tolerate);
    if (series->trend.verdict != PL_BOUNDED || !findings_has_suppressed(found, series))
        return true;
    if (whole.verdict == PL_LEAK)
        series->trend = whole;
    series->tolerated = whole.verdict == PL_LEAK || findings_blame_suppressed(found, series);
    return true;
}

/* Each lost thread or mapping also shows in a count. */
static void excuse_count(findings *found, const char *count_name, const char *heap_name)
{
    series_finding *count = find(found, count_name), *heap = find(found, heap_name);
    if (count && heap && count->trend.verdict == PL_LEAK && heap->trend.verdict == PL_LEAK &&
        heap->tolerated)
        count->tolerated = true;
}

/* The ledger is dear to read, so a short run may have too few for a verdict. Then it is enough
 * that the rest grew more slowly than what is worth reporting. */
static bool stays_level(const findings *found, const series_finding *total, const pl_readings *rest)
{
    trend_input input = findings_trend_input(found->recording, total->series, rest);
    const pl_reading *first = input.readings, *end = first + input.count;
    double last_s = PL_LAST(total->chart).time_s, warm_s = total->trend.warm_up_s;
    if (!input.count || end[-1].time_s < FRESH_SHARE * last_s)
        return false;
    if (input.count >= TREND_FEWEST_READINGS)
        return trend_judge(&input).verdict == PL_BOUNDED;
    double span_s = last_s - fmax(first->time_s, warm_s);
    while (first < end && first->time_s < warm_s)
        first++;
    return end - first >= FEWEST_LEDGERS && (end[-1].value - first->value) * span_s <=
                                                input.min_growth * (end[-1].time_s - first->time_s);
}

/* Takes a series, if the run has it, out of the readings. */
static bool take_out(const pl_recording *recording, const char *name, pl_readings *rest,
                     pl_error *err)
{
    const pl_series *series = pl_recording_find_series(recording, name);
    pl_readings part = { 0 };
    bool read = !series || findings_copy_readings(recording, series, 0, &part, err);
    findings_subtract(rest, &part, 1);
    PL_CLEAR(part);
    return read;
}

/* A heap whose growth the user has allowed for. */
static bool is_let_pass(const series_finding *heap)
{
    return pl_starts_with(heap->series->name, "heap/") &&
           (heap->tolerated || heap->trend.beneath_ceiling);
}

/* The heap that may answer for resident growth, or NULL. A pool's pages are touched long after it
 * is allocated, so a bounded heap is not taken off a leak, which it could cancel out, unless its
 * blocks come and go. */
static const series_finding *heap_to_follow(const findings *found, const series_finding *private)
{
    const series_finding *fastest = NULL;
    PL_EACH (heap, found->series)
        if (is_let_pass(heap) &&
            (!fastest || heap->trend.rate_per_hour > fastest->trend.rate_per_hour))
            fastest = heap;
    const series_finding *usual = findings_series(found, "heap/malloc");
    bool may_cancel = private->trend.verdict == PL_LEAK && usual->trend.verdict == PL_BOUNDED &&
                      !findings_turns_over(found, usual, private->trend.rate_per_hour / 2);
    return fastest || may_cancel ? fastest : usual;
}

static void name_slack(series_finding *private)
{
    private->slack = true;
    findings_call_bounded(private, "allocator-slack");
    snprintf(private->trend.reason, sizeof private->trend.reason,
             "It crept up to %s, but that is the allocator's free space: the rest stayed level.",
             pl_bytes(private->peak).text);
}

static void follow_heap(series_finding *private, const series_finding *heap)
{
    trend_result *trend = &private->trend;
    private->tolerated = heap->tolerated;
    if (heap->tolerated)
        return;
    if (heap->trend.verdict == PL_UNDECIDED) {
        trend->verdict = PL_UNDECIDED;
        trend->wait_s = heap->trend.wait_s;
        trend->onset_s = trend->time_to_limit_s = NAN;
    } else {
        findings_call_bounded(private, "flat");
    }
    snprintf(trend->reason, sizeof trend->reason, "It only moves with %s, which is %s.",
             heap->series->name,
             heap->trend.beneath_ceiling ? "beneath its declared ceiling"
                                         : pl_verdict_name(heap->trend.verdict));
}

/* Takes the slack, the heap, or both out of resident memory, to see whether the rest is level. */
static bool explain_private(const findings *found, series_finding *private, const pl_readings *all,
                            pl_error *err)
{
    static const struct {
        bool slack, heap;
    } parts[] = { { true, false }, { false, true }, { true, true } };
    const series_finding *heap = heap_to_follow(found, private);
    bool read = true, level = false;
    for (size_t i = 0; read && !level && i < (heap ? PL_COUNT(parts) : 1); i++) {
        pl_readings rest = { 0 };
        PL_EACH (reading, *all)
            PL_PUSH(rest, *reading);
        read = (!parts[i].slack || take_out(found->recording, "ledger/slack", &rest, err)) &&
               (!parts[i].heap || take_out(found->recording, heap->series->name, &rest, err));
        level = read && stays_level(found, private, &rest);
        if (level && parts[i].heap)
            follow_heap(private, heap);
        else if (level)
            name_slack(private);
        PL_CLEAR(rest);
    }
    return read;
}

/* Exact live bytes settle what resident memory cannot, and it is never surer than they are. */
static bool weigh_allocator(findings *found, double until_s, pl_error *err)
{
    series_finding *private = find(found, "process/private"), *heap = find(found, "heap/malloc");
    if (!private || !heap || (heap->trend.verdict == PL_LEAK && !heap->tolerated) ||
        private->trend.verdict == PL_BOUNDED || private->tolerated ||
        private->samples < TREND_FEWEST_READINGS || !strcmp(private->trend.shape, "at-limit"))
        return true;
    pl_readings all = { 0 };
    bool read = findings_copy_readings(found->recording, private->series, until_s, &all, err) &&
                explain_private(found, private, &all, err);
    PL_CLEAR(all);
    return read;
}

bool findings_weigh_context(findings *found, double until_s, pl_error *err)
{
    findings_doubt_uncounted_stacks(found);
    PL_EACH (series, found->series)
        if (!weigh_stacks_and_excuses(found, series, err))
            return false;
    excuse_count(found, "process/threads", "heap/stacks");
    excuse_count(found, "process/mappings", "heap/stacks");
    excuse_count(found, "process/mappings", "heap/mmap");
    return weigh_allocator(found, until_s, err);
}
