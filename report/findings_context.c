#include "report/findings_context.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "report/findings_series.h"
#include "store/model/text.h"

#define FEWEST_SNAPSHOTS 4
#define FEWEST_LEDGERS 3
#define BLOCK_OVERHEAD 32 /* the most that malloc adds to a small block */

static series_finding *find(findings *found, const char *name)
{
    return (series_finding *)findings_series(found, name);
}

/* Takes the slack out of each total that has a reading of it; the rest are dropped. */
static pl_readings less_slack(const pl_readings *totals, const pl_readings *slack)
{
    pl_readings rest = { 0 };
    size_t at = 0;
    PL_EACH (total, *totals) {
        while (at < slack->count && slack->items[at].time_s < total->time_s)
            at++;
        if (at < slack->count && slack->items[at].time_s == total->time_s) {
            PL_PUSH(rest, *total);
            PL_LAST(rest).value -= slack->items[at++].value;
        }
    }
    return rest;
}

/* The ledger is dear to read, so a short run may have too few for a verdict. Then it is enough
 * that the rest grew less than what is worth reporting while the total was growing. */
static bool stays_level(const trend_input *rest, double from_s)
{
    if (rest->count >= TREND_FEWEST_READINGS)
        return trend_judge(rest).verdict == PL_BOUNDED;
    size_t first = 0;
    while (first + 1 < rest->count && rest->readings[first].time_s < from_s)
        first++;
    return rest->count >= first + FEWEST_LEDGERS &&
           rest->readings[rest->count - 1].value - rest->readings[first].value < rest->min_growth;
}

static void name_slack(series_finding *private)
{
    trend_result *trend = &private->trend;
    private->slack = true;
    trend->verdict = PL_BOUNDED;
    trend->shape = "allocator-slack";
    trend->ceiling = private->peak;
    trend->onset_s = trend->time_to_limit_s = trend->wait_s = NAN;
    snprintf(trend->reason, sizeof trend->reason,
             "It crept up to %s, but that is the allocator's free space: the rest stayed level.",
             pl_bytes(private->peak).text);
}

bool findings_weigh_slack(findings *found, double until_s, pl_error *err)
{
    const pl_recording *recording = found->recording;
    const pl_series *slack = pl_recording_find_series(recording, "ledger/slack");
    series_finding *private = find(found, "process/private"), *heap = find(found, "heap/malloc");
    if (!slack || !private || !heap || heap->trend.verdict != PL_BOUNDED ||
        private->trend.verdict == PL_BOUNDED || private->samples < TREND_FEWEST_READINGS ||
        !strcmp(private->trend.shape, "at-limit"))
        return true;
    pl_readings scratch[2] = { 0 };
    const pl_readings *totals = pl_recording_readings(recording, private->series, &scratch[0], err);
    const pl_readings *spare =
        totals ? pl_recording_readings(recording, slack, &scratch[1], err) : NULL;
    if (spare) {
        pl_readings taken = findings_readings_until(totals, until_s);
        pl_readings rest = less_slack(&taken, spare);
        trend_input input = findings_trend_input(recording, private->series, &rest);
        if (stays_level(&input, private->trend.warm_up_s))
            name_slack(private);
        PL_CLEAR(rest);
    }
    bool read = spare != NULL;
    PL_CLEAR(scratch[0]);
    PL_CLEAR(scratch[1]);
    return read;
}

/* Whether this stack's memory is part of the series. */
static bool holds(const pl_series *series, const suspect *s)
{
    const char *name = series->name;
    if (pl_starts_with(name, "heap/") || pl_starts_with(name, "import/"))
        return s->heap && !strcmp(strchr(name, '/') + 1, s->heap);
    return !strcmp(name, "process/private");
}

/* The total is a leak at the summed rates of its leaking stacks, if it has any. */
static bool blame_on_stacks(const findings *found, series_finding *total)
{
    trend_result sum = trend_unknown();
    sum.rate_per_hour = sum.rate_low = sum.rate_high = sum.rate_per_cycle = 0;
    size_t count = 0;
    PL_EACH (s, found->suspects) {
        /* Luck picks small stacks out of many, not the one that makes up most of the growth. */
        double total_rate = total->trend.rate_per_hour;
        bool dominates = total_rate > 0 && s->trend.rate_per_hour > total_rate / 2;
        if (s->verdict != PL_LEAK || !(s->confirmed || dominates) || !holds(total->series, s))
            continue;
        if (!count++)
            sum.shape = s->trend.shape;
        sum.rate_per_hour += s->trend.rate_per_hour;
        sum.rate_low += fmin(s->trend.rate_low, s->trend.rate_per_hour);
        sum.rate_high += fmax(s->trend.rate_high, s->trend.rate_per_hour);
        sum.rate_per_cycle += s->trend.rate_per_cycle;
        sum.onset_s = fmin(sum.onset_s, s->trend.onset_s);
    }
    sum.verdict = PL_LEAK;
    sum.time_to_limit_s = fmax(0, total->limit - total->last) / sum.rate_per_hour * PL_HOUR_S;
    if (isnan(total->limit))
        sum.time_to_limit_s = NAN;
    snprintf(sum.reason, sizeof sum.reason,
             "%zu of its call stacks kept growing over %zu snapshots.", count, total->samples);
    if (count)
        total->trend = sum;
    return count > 0;
}

static void clear_by_stacks(const findings *found, series_finding *total)
{
    trend_result *trend = &total->trend;
    const pl_profile *profile = &found->recording->profile;
    PL_EACH (s, found->suspects)
        if (s->verdict != PL_BOUNDED && !s->suppressed && !s->tolerated && holds(total->series, s))
            return;
    /* Stacks too small to be listed could leak unseen, but then the total would still rise. */
    double before = total->chart.items[total->chart.count - 2].value;
    if (profile->partial && total->last > 1.001 * before)
        return;
    trend->verdict = PL_BOUNDED;
    trend->shape = "flat";
    trend->ceiling = total->peak;
    trend->wait_s = NAN;
    snprintf(trend->reason, sizeof trend->reason,
             "None of its call stacks kept growing over %zu snapshots; it stayed under %s.",
             total->samples, pl_bytes(total->peak).text);
}

void findings_weigh_snapshots(findings *found)
{
    const pl_recording *recording = found->recording;
    if (recording->run.kind != PL_KIND_JUDGE || !recording->profile.stacks.count ||
        recording->profile.snapshots.count < FEWEST_SNAPSHOTS)
        return;
    PL_EACH (total, found->series)
        if (total->samples >= FEWEST_SNAPSHOTS && total->samples < TREND_FEWEST_READINGS &&
            total->series->unit == PL_UNIT_BYTES && total->series->decides &&
            !blame_on_stacks(found, total))
            clear_by_stacks(found, total);
}

/* A leak is held to its rate; growth that is in doubt, to the most that it could be. */
static bool within_tolerance(const series_finding *series, pl_rate tolerate)
{
    const trend_result *trend = &series->trend;
    double rate = trend->verdict == PL_LEAK ? trend->rate_per_hour : trend->rate_high;
    if (tolerate.per_cycle)
        rate *= trend->rate_per_cycle / trend->rate_per_hour;
    return series->series->unit == PL_UNIT_BYTES && series->samples >= TREND_FEWEST_READINGS &&
           tolerate.amount > 0 && rate <= tolerate.amount;
}

static bool owed_to_excused_stacks(const findings *found, const series_finding *series)
{
    bool exact = series->series->exact;
    double excused = 0;
    PL_EACH (s, found->suspects)
        if ((s->suppressed || s->tolerated) && s->verdict != PL_BOUNDED &&
            holds(series->series, s)) {
            double overhead = exact ? 0 : BLOCK_OVERHEAD * s->blocks / fmax(1, s->bytes);
            excused += fmax(0, fmax(s->trend.rate_per_hour, s->trend.rate_high)) * (1 + overhead);
        }
    /* Resident memory also grows by the holes that lost blocks pin down. */
    double rate = fmin(series->trend.rate_per_hour, series->trend.rate_low);
    return excused > 0 && rate <= (exact ? 1.05 : 1.5) * excused;
}

/* Each lost thread or mapping also shows in a count. */
static void excuse_count(findings *found, const char *count_name, const char *heap_name)
{
    series_finding *count = find(found, count_name), *heap = find(found, heap_name);
    if (count && heap && count->trend.verdict == PL_LEAK && heap->tolerated &&
        owed_to_excused_stacks(found, heap))
        count->tolerated = true;
}

void findings_weigh_tolerance(findings *found)
{
    PL_EACH (series, found->series)
        series->tolerated = series->trend.verdict != PL_BOUNDED &&
                            (within_tolerance(series, found->recording->criteria.tolerate) ||
                             owed_to_excused_stacks(found, series));
    excuse_count(found, "process/threads", "heap/stacks");
    excuse_count(found, "process/mappings", "heap/stacks");
    excuse_count(found, "process/mappings", "heap/mmap");
}
