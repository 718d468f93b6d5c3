#include "report/findings/findings_stacks.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "report/findings/findings_series.h"
#include "report/stacks/timeline.h"
#include "store/base/text.h"

#define FEWEST_SNAPSHOTS 4
#define BLOCK_OVERHEAD 32 /* the most that malloc adds to a small block */
#define PINNED_SHARE 0.25 /* resident memory also grows by the holes that lost blocks pin down */
#define MIDDLE_FROM 0.35  /* blocks born in the middle of a run have had time to die */
#define GARBAGE_SHARE 0.7 /* of a heap's growth, to explain it */
#define MIDDLE_TO 0.7
#define TRIFLING_SHARE 0.05
#define TURNOVER_SHARE 0.2 /* of the growth in doubt, that those which have not may account for */

/* NULL for a series that is no heap. */
static const char *heap_of(const pl_series *series)
{
    bool is_heap = pl_starts_with(series->name, "heap/") || pl_starts_with(series->name, "import/");
    return is_heap && series->unit == PL_UNIT_BYTES ? strchr(series->name, '/') + 1 : NULL;
}

bool findings_holds(const pl_series *series, const suspect *s)
{
    const char *heap = heap_of(series);
    return heap ? s->heap && !strcmp(heap, s->heap) : !strcmp(series->name, "process/private");
}

/* The probe ends the series of a heap that it can no longer count. The snapshots go on, and show
 * its stacks standing still whatever they do. */
static bool lost_count(const findings *found, const series_finding *heap)
{
    const series_finding *private = findings_series(found, "process/private");
    if (!heap_of(heap->series) || !heap->chart.count || !private || !private->chart.count)
        return false;
    double last_s = PL_LAST(heap->chart).time_s;
    size_t later = 0;
    PL_EACH (snapshot, found->recording->profile.snapshots)
        later += snapshot->time_s > last_s;
    return later > 1 && PL_LAST(private->chart).time_s > last_s;
}

void findings_doubt_uncounted_stacks(findings *found)
{
    PL_EACH (heap, found->series)
        if (lost_count(found, heap))
            suspects_doubt_bounded(&found->suspects, heap_of(heap->series),
                                   "It grew, and then the probe could no longer count its heap.");
}

bool findings_take_off_suppressed(const findings *found, series_finding *total, pl_error *err)
{
    const pl_series *series = total->series;
    pl_readings rest = { 0 };
    double taken_off = 0;
    bool any = false;
    PL_EACH (s, found->suspects) {
        if (!s->suppressed || s->verdict == PL_BOUNDED || !findings_holds(series, s) ||
            s->curve.count < TREND_FEWEST_READINGS)
            continue;
        if (!any && !findings_copy_readings(found->recording, series, 0, &rest, err))
            return false;
        any = true;
        double overhead = series->exact ? 0 : BLOCK_OVERHEAD * s->blocks / fmax(1, s->bytes);
        findings_subtract(&rest, &s->curve, 1 + overhead);
        taken_off += fmax(0, PL_LAST(s->curve).value - s->curve.items[0].value);
    }
    if (rest.count >= TREND_FEWEST_READINGS) {
        trend_input input = findings_trend_input(found->recording, series, &rest);
        input.min_growth = fmax(input.min_growth, PINNED_SHARE * taken_off);
        input.limit = fmax(0, total->limit);
        input.rivals = found->series.count;
        total->trend = trend_judge(&input);
        total->trend.curve_count = 0; /* it does not belong on the chart of the whole */
        size_t length = strlen(total->trend.reason);
        snprintf(total->trend.reason + length - 1, sizeof total->trend.reason - length + 1,
                 " (suppressed stacks left out).");
    }
    PL_CLEAR(rest);
    return true;
}

/* A leak at the summed rates of the heap's leaking stacks; undecided if it has none. */
static trend_result sum_leaks(const findings *found, const series_finding *total, bool suppressed)
{
    trend_result sum = trend_unknown();
    sum.rate_per_hour = sum.rate_low = sum.rate_high = sum.rate_per_cycle = 0;
    size_t count = 0;
    PL_EACH (s, found->suspects) {
        /* Luck picks small stacks out of many, not the one that makes up most of the growth. */
        double total_rate = total->trend.rate_per_hour;
        bool dominates = total_rate > 0 && s->trend.rate_per_hour > total_rate / 2;
        bool certain = s->confirmed || dominates || total->trend.verdict == PL_LEAK;
        if (s->verdict != PL_LEAK || !certain || s->suppressed != suppressed ||
            !findings_holds(total->series, s))
            continue;
        if (!count++)
            sum.shape = s->trend.shape;
        sum.verdict = PL_LEAK;
        sum.rate_per_hour += s->trend.rate_per_hour;
        sum.rate_low += fmin(s->trend.rate_low, s->trend.rate_per_hour);
        sum.rate_high += fmax(s->trend.rate_high, s->trend.rate_per_hour);
        sum.rate_per_cycle += s->trend.rate_per_cycle;
        sum.onset_s = fmin(sum.onset_s, s->trend.onset_s);
    }
    if (!isnan(total->limit))
        sum.time_to_limit_s = fmax(0, total->limit - total->last) / sum.rate_per_hour * PL_HOUR_S;
    const pl_run *run = &found->recording->run;
    pl_label pace = trend_pace(sum.rate_per_hour, sum.rate_per_cycle, run->duration_s,
                               PL_UNIT_BYTES, run->step_name);
    snprintf(sum.reason, sizeof sum.reason,
             "%zu of its call stacks kept growing over %zu snapshots, by %s.", count,
             found->recording->profile.snapshots.count, pace.text);
    sum.warm_up_s = total->trend.warm_up_s;
    return sum;
}

static bool is_doubtful(const suspect *s, const series_finding *total)
{
    return s->verdict != PL_BOUNDED && !s->confirmed && !s->suppressed && !s->tolerated &&
           findings_holds(total->series, s);
}

static bool has_doubtful_stack(const findings *found, const series_finding *total)
{
    PL_EACH (s, found->suspects)
        if (is_doubtful(s, total))
            return true;
    return false;
}

/* Among many stacks a few always rise a little by luck. A full list may have left some out. */
static bool doubts_are_trifling(const findings *found, const series_finding *total)
{
    size_t count = 0;
    double per_hour = 0;
    PL_EACH (s, found->suspects) {
        count += is_doubtful(s, total);
        per_hour += is_doubtful(s, total) ? fabs(s->trend.rate_per_hour) : 0;
    }
    return count < SUSPECTS_MOST_UNPROVEN && per_hour < TRIFLING_SHARE * total->trend.rate_high;
}

/* Whether the stacks tell of the same growth as the total, only more exactly. */
static bool sharpens(const trend_result *sum, const trend_result *total)
{
    double margin = total->rate_high - total->rate_low;
    return fabs(sum->rate_per_hour - total->rate_per_hour) <= margin &&
           sum->rate_high - sum->rate_low < margin / 2;
}

static void blame(const findings *found, series_finding *total, trend_result sum)
{
    trend_result *trend = &total->trend;
    if (trend->verdict != PL_LEAK) {
        *trend = sum;
    } else if (!has_doubtful_stack(found, total) && sharpens(&sum, trend) &&
               fabs(sum.rate_per_hour / trend->rate_per_hour - 1) > 0.01) {
        memcpy(sum.curve, trend->curve, sizeof sum.curve);
        sum.curve_count = trend->curve_count;
        *trend = sum;
    }
}

/* How fast the middle of the run left blocks behind that are still alive; NAN if unknown. */
static double left_behind_per_hour(const timeline *line, const char *heap)
{
    const pl_profile *profile = &line->recording->profile;
    if (line->census == PL_NONE || profile->ages_estimated)
        return NAN;
    double from = MIDDLE_FROM * line->census_at, to = MIDDLE_TO * line->census_at;
    double left = 0, dated = 0, held = 0;
    PL_EACH (stack, profile->stacks) {
        if (strcmp(stack->heap, heap) != 0)
            continue;
        held += pl_stack_usage_at(stack, line->census).bytes;
        PL_EACH (cohort, stack->cohorts) {
            const timeline_stretch *born =
                &line->stretches.items[line->stretch_of_epoch[cohort->epoch]];
            double bytes = cohort->snapshot == line->census ? cohort->bytes : 0;
            dated += bytes;
            left += born->to > from && born->from < to ? bytes : 0;
        }
    }
    double span_s = timeline_time_s(line, line->census_at) - timeline_time_s(line, 0);
    double middle_h = (MIDDLE_TO - MIDDLE_FROM) * span_s / PL_HOUR_S;
    return held > 0 && dated > 0.9 * held ? left / middle_h : NAN;
}

bool findings_turns_over(const findings *found, const series_finding *heap, double per_hour)
{
    if (lost_count(found, heap))
        return false;
    timeline line = timeline_of(found->recording);
    double left_per_hour = left_behind_per_hour(&line, heap_of(heap->series));
    timeline_clear(&line);
    return left_per_hour < TURNOVER_SHARE * per_hour;
}

/* Stacks too small to be listed could leak unseen, but then the total would still rise. */
static bool may_hide_stacks(const pl_profile *profile, const series_finding *total)
{
    return profile->partial &&
           total->last > 1.001 * total->chart.items[total->chart.count - 2].value;
}

static void clear(const findings *found, series_finding *total, bool few)
{
    const pl_recording *recording = found->recording;
    trend_result *trend = &total->trend;
    pl_label peak = pl_bytes(total->peak);
    if (few && !may_hide_stacks(&recording->profile, total))
        snprintf(trend->reason, sizeof trend->reason,
                 "None of its call stacks kept growing over %zu snapshots; it stayed under %s.",
                 total->samples, peak.text);
    else if (!few && findings_turns_over(found, total,
                                         trend->verdict == PL_LEAK ? trend->rate_per_hour / 2
                                                                   : trend->rate_high))
        snprintf(trend->reason, sizeof trend->reason,
                 "It moves about under %s, but its blocks are freed in time and no call stack "
                 "keeps growing.",
                 peak.text);
    else
        return;
    findings_call_bounded(total, "flat");
}

static void doubt_garbage(const findings *found, series_finding *total)
{
    trend_result *trend = &total->trend;
    double garbage_per_hour = 0;
    PL_EACH (s, found->suspects)
        if (s->may_be_garbage && findings_holds(total->series, s))
            garbage_per_hour += s->trend.rate_per_hour;
    if (!(garbage_per_hour > GARBAGE_SHARE * trend->rate_per_hour))
        return;
    trend->verdict = PL_UNDECIDED;
    trend->wait_s = found->recording->run.duration_s;
    trend->onset_s = trend->time_to_limit_s = NAN;
    snprintf(trend->reason, sizeof trend->reason,
             "It is rising, but in a scripting runtime whose garbage collector has not run yet.");
}

void findings_weigh_stacks(const findings *found, series_finding *total)
{
    const pl_recording *recording = found->recording;
    /* A recording's snapshots are hours apart. A live run has this few only while warming up. */
    bool few = total->samples < TREND_FEWEST_READINGS;
    if (!heap_of(total->series) || !total->series->decides || total->samples < FEWEST_SNAPSHOTS ||
        recording->profile.snapshots.count < FEWEST_SNAPSHOTS || !recording->profile.stacks.count ||
        (few && recording->run.kind != PL_KIND_JUDGE) || !strcmp(total->trend.shape, "at-limit"))
        return;
    trend_result sum = sum_leaks(found, total, false);
    if (sum.verdict == PL_LEAK)
        blame(found, total, sum);
    else if (total->trend.verdict != PL_BOUNDED &&
             (!has_doubtful_stack(found, total) || (!few && doubts_are_trifling(found, total))))
        clear(found, total, few);
    else if (total->trend.verdict == PL_LEAK)
        doubt_garbage(found, total);
}

bool findings_has_suppressed(const findings *found, const series_finding *total)
{
    PL_EACH (s, found->suspects)
        if (s->suppressed && s->verdict != PL_BOUNDED && findings_holds(total->series, s))
            return true;
    return false;
}

bool findings_blame_suppressed(const findings *found, series_finding *total)
{
    trend_result sum = sum_leaks(found, total, true);
    if (!heap_of(total->series) || sum.verdict != PL_LEAK)
        return false;
    total->trend = sum;
    return true;
}
