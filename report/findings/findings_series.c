#include "report/findings/findings_series.h"

#include <math.h>
#include <stdio.h>

#include "store/base/text.h"

/* The kernel holds a series a little under its limit, and not all that counts is in the series. */
#define PRESSED_SHARE 0.95
#define LATECOMER_SHARE 0.12 /* of the run; half of the trend's shortest window */

pl_readings findings_readings_until(const pl_readings *readings, double until_s)
{
    pl_readings taken = *readings;
    while (until_s > 0 && taken.count && PL_LAST(taken).time_s > until_s)
        taken.count--;
    return taken;
}

bool findings_copy_readings(const pl_recording *recording, const pl_series *series, double until_s,
                            pl_readings *copy, pl_error *err)
{
    pl_readings scratch = { 0 };
    const pl_readings *all = pl_recording_readings(recording, series, &scratch, err);
    bool read = all != NULL;
    pl_readings taken = read ? findings_readings_until(all, until_s) : (pl_readings){ 0 };
    PL_EACH (reading, taken)
        PL_PUSH(*copy, *reading);
    PL_CLEAR(scratch);
    return read;
}

void findings_subtract(pl_readings *totals, const pl_readings *part, double times)
{
    size_t kept = 0, at = 0;
    PL_EACH (total, *totals) {
        while (at < part->count && part->items[at].time_s < total->time_s)
            at++;
        if (at < part->count && part->items[at].time_s == total->time_s) {
            total->value -= times * part->items[at++].value;
            totals->items[kept++] = *total;
        }
    }
    totals->count = kept;
}

void findings_call_bounded(series_finding *found, const char *shape)
{
    trend_result *trend = &found->trend;
    trend->verdict = PL_BOUNDED;
    trend->shape = shape;
    trend->ceiling = found->peak;
    trend->onset_s = trend->time_to_limit_s = trend->wait_s = NAN;
}

/* A ceiling on the whole process covers its heaps. */
static double declared_ceiling(const pl_criteria *criteria, const char *name)
{
    double ceiling = pl_bound_on(&criteria->ceilings, name);
    if (isnan(ceiling) && pl_starts_with(name, "heap/"))
        ceiling = pl_bound_on(&criteria->ceilings, "process/private");
    return fmax(0, ceiling);
}

trend_input findings_trend_input(const pl_recording *recording, const pl_series *series,
                                 const pl_readings *readings)
{
    const pl_criteria *criteria = &recording->criteria;
    trend_input input = {
        .readings = readings->items,
        .count = readings->count,
        .unit = series->unit,
        .step_name = recording->run.step_name,
        .cycles = &recording->cycles,
        .levels = &recording->levels,
        .exact = series->exact,
        .min_growth = series->unit == PL_UNIT_BYTES ? criteria->min_growth_bytes : 0,
        .declared_ceiling = declared_ceiling(criteria, series->name),
    };
    while (criteria->window_s > 0 && input.count &&
           input.readings->time_s < PL_LAST(*readings).time_s - criteria->window_s) {
        input.readings++;
        input.count--;
    }
    return input;
}

/* Keeps the first and the last, and the lowest and highest of each stretch between. */
static pl_readings thin(const pl_readings *readings, size_t most)
{
    pl_readings chart = { 0 };
    const pl_reading *all = readings->items;
    if (readings->count <= most) {
        PL_EACH (reading, *readings)
            PL_PUSH(chart, *reading);
        return chart;
    }
    size_t stretches = most / 2 - 1, inner = readings->count - 2;
    PL_PUSH(chart, all[0]);
    for (size_t stretch = 0; stretch < stretches; stretch++) {
        size_t low = 1 + inner * stretch / stretches, high = low;
        size_t end = 1 + inner * (stretch + 1) / stretches;
        for (size_t i = low; i < end; i++) {
            low = all[i].value < all[low].value ? i : low;
            high = all[i].value > all[high].value ? i : high;
        }
        PL_PUSH(chart, all[low < high ? low : high]);
        if (low != high)
            PL_PUSH(chart, all[low < high ? high : low]);
    }
    PL_PUSH(chart, PL_LAST(*readings));
    return chart;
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
    found->chart = thin(readings, FINDINGS_CHART_POINTS);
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
}

/* A leak that has met the system's limit draws a plateau, so only the way there can tell. */
static void judge_pressed(series_finding *found, trend_input input)
{
    const pl_series *series = found->series;
    size_t count = input.count;
    for (input.count = 0; input.count < count; input.count++)
        if (input.readings[input.count].value >= PRESSED_SHARE * series->limit)
            break;
    trend_result *trend = &found->trend;
    *trend = trend_judge(&input);
    const char *name = series->limit_name ? series->limit_name : "its limit";
    pl_label limit = pl_amount(series->limit, series->unit);
    if (trend->verdict == PL_LEAK) {
        pl_label pace = trend_pace(trend->rate_per_hour, trend->rate_per_cycle,
                                   PL_LAST(found->chart).time_s, series->unit, input.step_name);
        trend->time_to_limit_s = 0;
        snprintf(trend->reason, sizeof trend->reason, "It grew %s until it met %s (%s).", pace.text,
                 name, limit.text);
    } else {
        *trend = trend_unknown();
        snprintf(trend->reason, sizeof trend->reason,
                 "It is pressed against %s (%s), which would hide any growth.", name, limit.text);
    }
    trend->shape = "at-limit";
}

/* A heap that came into use at the end of a run has had no time to fill. */
static void doubt_latecomer(trend_result *trend, const pl_recording *recording,
                            const pl_readings *readings)
{
    const pl_run *run = &recording->run;
    double first_s = readings->items[0].time_s, last_s = PL_LAST(*readings).time_s;
    double observed_s = last_s - (recording->cycles.count ? recording->cycles.items->start_s : 0);
    if (recording->criteria.window_s > 0)
        observed_s = fmin(observed_s, recording->criteria.window_s);
    if (run->kind == PL_KIND_JUDGE || last_s - first_s >= LATECOMER_SHARE * observed_s)
        return;
    trend->verdict = PL_UNDECIDED;
    trend->wait_s = observed_s / 2;
    trend->onset_s = trend->time_to_limit_s = NAN;
    snprintf(trend->reason, sizeof trend->reason,
             "It is rising, but appeared only in the last %s and may still be filling.",
             pl_duration(last_s - first_s).text);
}

series_finding findings_judge_series(const pl_recording *recording, const pl_series *series,
                                     const pl_readings *readings, size_t rivals)
{
    series_finding found = {
        .series = series,
        .budget = pl_bound_on(&recording->criteria.budgets, series->name),
    };
    describe(&found, readings);
    choose_limit(&found);
    trend_input input = findings_trend_input(recording, series, readings);
    input.limit = fmax(0, found.limit);
    input.rivals = rivals;
    found.trend = trend_judge(&input);
    if (found.trend.verdict == PL_LEAK)
        doubt_latecomer(&found.trend, recording, readings);
    if (found.trend.verdict != PL_LEAK && series->limit > 0 &&
        found.last >= PRESSED_SHARE * series->limit)
        judge_pressed(&found, input);
    return found;
}
