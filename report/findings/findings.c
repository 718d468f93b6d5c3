#include "report/findings/findings.h"

#include <math.h>
#include <string.h>

#include "report/findings/findings_context.h"
#include "report/findings/findings_levels.h"
#include "report/findings/findings_series.h"
#include "store/base/text.h"

const series_finding *findings_series(const findings *found, const char *name)
{
    PL_EACH (series, found->series)
        if (!strcmp(series->series->name, name))
            return series;
    return NULL;
}

/* The series that must be cleared before a run can be called bounded. */
static bool is_memory(const pl_series *series)
{
    const char *name = series->name;
    return series->decides && series->unit != PL_UNIT_COUNT &&
           (!strcmp(name, "process/private") || !strcmp(name, "process/shared") ||
            pl_starts_with(name, "heap/") || pl_starts_with(name, "import/"));
}

static bool judge_each_series(findings *found, const findings_options *options, pl_error *err)
{
    const pl_recording *recording = found->recording;
    size_t deciding = 0;
    PL_EACH (series, recording->series)
        deciding += series->decides;
    pl_readings scratch = { 0 };
    bool read = true;
    PL_EACH (series, recording->series) {
        if (options->deciding_only && !series->decides &&
            isnan(pl_bound_on(&recording->criteria.budgets, series->name)))
            continue;
        const pl_readings *readings = pl_recording_readings(recording, series, &scratch, err);
        read = readings != NULL;
        if (!read)
            break;
        pl_readings taken = findings_readings_until(readings, options->until_s);
        PL_PUSH(found->series,
                findings_judge_series(recording, series, &taken, deciding ? deciding - 1 : 0));
    }
    PL_CLEAR(scratch);
    return read;
}

/* When the memory series were done starting up; never more than half of the run. */
static double find_warm_up_s(const findings *found)
{
    double warm_up_s = 0;
    PL_EACH (series, found->series)
        if (is_memory(series->series) && series->trend.warm_up_s > warm_up_s)
            warm_up_s = series->trend.warm_up_s;
    return fmin(warm_up_s, found->recording->run.duration_s / 2);
}

/* A heap that was read too seldom to judge, and never grew, is no reason to hold a run back. */
static bool leaves_doubt(const series_finding *series)
{
    bool idle = series->samples < TREND_FEWEST_READINGS && !(series->peak > series->first);
    return is_memory(series->series) && series->trend.verdict == PL_UNDECIDED &&
           !series->tolerated && !idle;
}

static bool suspect_fails_run(const suspect *s)
{
    return s->verdict == PL_LEAK && s->confirmed && !s->suppressed && !s->tolerated;
}

static pl_verdict verdict_of(const findings *found)
{
    const pl_run *run = &found->recording->run;
    bool doubt = !found->valid || (run->awaits_cycle && !run->cycles), cleared = false,
         has_memory = false;
    PL_EACH (s, found->suspects)
        if (suspect_fails_run(s))
            return PL_LEAK;
    PL_EACH (series, found->series)
        has_memory |= is_memory(series->series);
    PL_EACH (series, found->series) {
        if (series->fails_run)
            return PL_LEAK;
        doubt |= leaves_doubt(series);
        if (has_memory ? is_memory(series->series) : series->series->decides)
            cleared |= series->trend.verdict == PL_BOUNDED || series->tolerated;
    }
    return cleared && !doubt ? PL_BOUNDED : PL_UNDECIDED;
}

static pl_exit_status exit_status_of(const findings *found)
{
    const pl_recording *recording = found->recording;
    if (recording->run.end == PL_END_ERROR)
        return PL_EXIT_ERROR;
    if (!found->valid)
        return PL_EXIT_TARGET_FAILED;
    if (found->verdict == PL_LEAK || recording->run.end == PL_END_BUDGET ||
        (found->over_budget && !recording->criteria.budgets_only_warn))
        return PL_EXIT_LEAK;
    return found->verdict == PL_BOUNDED ? PL_EXIT_BOUNDED : PL_EXIT_UNDECIDED;
}

static bool is_valid(const pl_run *run)
{
    return !run->target_failed && run->end != PL_END_ERROR && run->end != PL_END_CRASHED &&
           run->end != PL_END_HUNG && run->end != PL_END_OUT_OF_MEMORY;
}

/* First what the series does to the run, then memory before counts. */
static int lead_rank(const series_finding *series)
{
    int weight = series->fails_run          ? 5
                 : series->over_budget      ? 4
                 : !series->series->decides ? 0
                 : leaves_doubt(series)     ? 3
                 : series->tolerated        ? 2
                                            : 1;
    return 2 * weight + (series->series->unit == PL_UNIT_BYTES);
}

/* Among leaks the fastest leads, but exact bytes are preferred to their echo in resident memory. */
static double lead_score(const series_finding *series)
{
    if (series->trend.verdict == PL_LEAK)
        return series->trend.rate_per_hour * (series->series->exact ? 2 : 1);
    return strcmp(series->series->name, "process/private") ? series->peak : INFINITY;
}

static const series_finding *choose_lead(const findings *found)
{
    const series_finding *lead = NULL;
    PL_EACH (series, found->series)
        if (series->samples &&
            (!lead || lead_rank(series) > lead_rank(lead) ||
             (lead_rank(series) == lead_rank(lead) && lead_score(series) > lead_score(lead))))
            lead = series;
    return lead;
}

static void conclude(findings *found)
{
    const pl_run *run = &found->recording->run;
    found->valid = is_valid(run);
    found->over_budget = run->end == PL_END_BUDGET;
    PL_EACH (alert, found->recording->alerts) /* a custom heap can go over between two readings */
        found->over_budget |= alert->kind == PL_ALERT_BUDGET;
    PL_EACH (series, found->series) {
        series->fails_run =
            series->trend.verdict == PL_LEAK && series->series->decides && !series->tolerated;
        found->over_budget |= series->over_budget;
    }
    found->verdict = verdict_of(found);
    found->exit_status = exit_status_of(found);
    found->lead = choose_lead(found);
}

static bool investigate(findings *found, const findings_options *options, pl_error *err)
{
    if (!judge_each_series(found, options, err))
        return false;
    found->warm_up_s = find_warm_up_s(found);
    if (options->until_s == 0 && found->recording->profile.stacks.count)
        found->suspects = suspects_find(found->recording, found->warm_up_s);
    if (!findings_weigh_context(found, options->until_s, err))
        return false;
    conclude(found);
    return options->deciding_only || options->until_s > 0 || findings_attribute_levels(found, err);
}

bool findings_build(const pl_recording *recording, const findings_options *options, findings *out,
                    pl_error *err)
{
    *out = (findings){ .recording = recording };
    if (investigate(out, options ? options : &(findings_options){ 0 }, err))
        return true;
    findings_clear(out);
    return false;
}

void findings_clear(findings *found)
{
    PL_EACH (series, found->series)
        PL_CLEAR(series->chart);
    PL_CLEAR(found->series);
    PL_CLEAR(found->levels.levels);
    suspects_clear(&found->suspects);
    *found = (findings){ 0 };
}
