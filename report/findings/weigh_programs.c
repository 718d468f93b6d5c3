/* Weigh: a role's totals also rise and fall with the programs that the test starts and stops. */
#include <math.h>

#include "report/findings/steps.h"

static pl_readings counts_of(analysis *a, pl_series_kind kind)
{
    const series_finding *series = findings_of_kind(a->found, kind);
    return series ? remainder_of(a, series) : (pl_readings){ 0 };
}

static trend_result judge_between(const analysis *a, const series_finding *series,
                                  pl_readings readings, double from_s, double to_s)
{
    trend_input input = analysis_input(a, series, readings);
    while (input.count && input.readings[input.count - 1].time_s >= to_s)
        input.count--;
    for (; input.count && input.readings->time_s < from_s; input.count--)
        input.readings++;
    input.wants_sensitivity = false;
    return trend_judge(&input);
}

double programs_complete_from_s(analysis *a)
{
    PL_AUTO pl_readings added = counts_of(a, PL_SERIES_PROGRAMS_JOINED),
                        left = counts_of(a, PL_SERIES_PROGRAMS_LEFT);
    remainder_subtract(&added, left);
    pl_reading most = { 0 };
    PL_EACH (reading, added)
        most = reading->value > most.value ? *reading : most;
    return most.time_s;
}

trend_result weigh_joined(const analysis *a, const series_finding *series, pl_readings readings,
                          trend_result trend)
{
    bool explained =
        trend.verdict == PL_LEAK && series && a->complete_from_s > trend.rise_from_s &&
        judge_between(a, series, readings, a->complete_from_s, INFINITY).verdict != PL_LEAK;
    return explained ? trend_under_rule(&trend, RULE_PROGRAMS_JOINED) : trend;
}

/* The longest stretch that a program's end cut short speaks for the others. Lives that overlap
 * leave no long one, and then only the stacks can tell. */
trend_result weigh_left(analysis *a, const series_finding *series, const suspect *part,
                        trend_result trend)
{
    if (trend.verdict != PL_BOUNDED || !series || !series->series->decides)
        return trend;
    PL_AUTO pl_readings left = counts_of(a, PL_SERIES_PROGRAMS_LEFT);
    pl_reading latest = { 0 };
    double from_s = 0, to_s = 0;
    PL_EACH (reading, left) {
        if (reading->value == latest.value)
            continue;
        if (reading->time_s - latest.time_s > to_s - from_s)
            from_s = latest.time_s, to_s = reading->time_s;
        latest = *reading;
    }
    if (!to_s)
        return trend;
    trend_result before =
        judge_between(a, series, part ? part->curve : analysis_readings(a, series), from_s, to_s);
    PL_EACH (s, a->found->suspects)
        if (!part && s->contained && !s->suppressed && analysis_heap_of(a, s) == series)
            before = s->weighed;
    return before.verdict == PL_LEAK ? trend_under_rule(&before, RULE_PROGRAM_LEFT) : trend;
}
