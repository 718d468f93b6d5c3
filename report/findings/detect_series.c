/* Detect: what each series shows by itself. */
#include <math.h>

#include "report/findings/steps.h"
#include "report/stats/thresholds.h"
#include "report/trend/describe.h"

pl_readings analysis_readings(analysis *a, const series_finding *series)
{
    const pl_readings *all =
        a->failed ? NULL : pl_recording_readings(a->recording, series->series, &a->scratch, a->err);
    a->failed = !all;
    pl_readings taken = all ? *all : (pl_readings){ 0 };
    while (a->options.until_s > 0 && taken.count && PL_LAST(taken).time_s > a->options.until_s)
        taken.count--;
    return taken;
}

trend_input analysis_input(const analysis *a, const series_finding *series, pl_readings readings)
{
    const pl_recording *recording = a->recording;
    const pl_criteria *criteria = &recording->criteria;
    trend_input input = {
        .readings = readings.items,
        .count = readings.count,
        .unit = series->series->unit,
        .cycles = &recording->cycles,
        .levels = &recording->levels,
        .exact = series->series->exact,
        .min_growth = series->series->unit == PL_UNIT_BYTES ? criteria->min_growth_bytes : 0,
        .magnitude = series->peak,
        .comparisons = a->comparisons,
        .wants_sensitivity = series->series->decides && !a->options.deciding_only,
    };
    while (criteria->window_s > 0 && input.count &&
           input.readings->time_s < PL_LAST(readings).time_s - criteria->window_s) {
        input.readings++;
        input.count--;
    }
    return input;
}

pl_readings remainder_of(analysis *a, const series_finding *total)
{
    pl_readings all = analysis_readings(a, total), copy = { 0 };
    PL_EACH (reading, all)
        PL_PUSH(copy, *reading);
    return copy;
}

void remainder_subtract(pl_readings *rest, pl_readings part)
{
    size_t kept = 0, at = 0;
    PL_EACH (total, *rest) {
        while (at < part.count && part.items[at].time_s < total->time_s)
            at++;
        if (at < part.count && part.items[at].time_s == total->time_s) {
            total->value -= part.items[at++].value;
            rest->items[kept++] = *total;
        }
    }
    rest->count = kept;
}

static void describe(series_finding *found, const pl_readings *readings)
{
    found->samples = readings->count;
    found->first = readings->count ? readings->items[0].value : NAN;
    found->last = readings->count ? PL_LAST(*readings).value : NAN;
    found->peak = found->first;
    found->over_budget_at_s = NAN;
    PL_EACH (reading, *readings) {
        if (reading->value > found->peak)
            found->peak = reading->value;
        if (reading->value > found->budget && !found->over_budget) {
            found->over_budget = true;
            found->over_budget_at_s = reading->time_s;
        }
    }
    found->chart = pl_readings_thin(readings);
}

/* A live run's heap appears when it is first used. */
static double observed_s(const pl_recording *recording, pl_readings readings)
{
    if (recording->run.kind == PL_KIND_JUDGE || !readings.count)
        return 0;
    double span_s =
        PL_LAST(readings).time_s - (recording->cycles.count ? recording->cycles.items->start_s : 0);
    return recording->criteria.window_s > 0 ? fmin(span_s, recording->criteria.window_s) : span_s;
}

/* The steps that follow also need address space, the parts of private memory, and what ran. */
static bool bears_on_verdict(const series_finding *found)
{
    return found->series->decides || !isnan(found->budget) || found->kind == PL_SERIES_VIRTUAL ||
           (found->kind >= PL_SERIES_PROGRAMS_JOINED && found->kind <= PL_SERIES_GO_MAPPED) ||
           found->kind >= PL_SERIES_RESIDENT_STATIC;
}

static bool ever_changes(pl_readings readings)
{
    PL_EACH (reading, readings)
        if (reading->value != readings.items->value)
            return true;
    return false;
}

void detect_series(analysis *a)
{
    size_t changing = 0;
    PL_EACH (series, a->recording->series)
        changing += series->decides &&
                    ever_changes(analysis_readings(a, &(series_finding){ .series = series }));
    a->comparisons = changing ? changing - 1 : 0;
    PL_EACH (series, a->recording->series) {
        series_finding found = {
            series,
            pl_series_kind_named(series->name),
            .budget = pl_bound_on(&a->recording->criteria.budgets, series->name),
        };
        if (a->options.deciding_only && !bears_on_verdict(&found))
            continue;
        pl_readings readings = analysis_readings(a, &found);
        describe(&found, &readings);
        trend_input input = analysis_input(a, &found, readings);
        found.second_half_peak = input.count ? describe_peak(&input, 0.5) : NAN;
        found.recent_peak = input.count ? describe_peak(&input, START_UP_SHARE) : NAN;
        input.wants_curve = true;
        input.system_limit = series->limit;
        input.observed_s = observed_s(a->recording, readings);
        bool judged = !a->options.deciding_only || series->decides || !isnan(found.budget);
        found.own = judged ? trend_judge(&input) : trend_of_rule(RULE_NONE);
        PL_PUSH(a->found->series, found);
    }
}
