/* The report of a run whose readings have been dropped, rebuilt from its summary. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "report/history/run_report.h"

static trend_result trend_of(const summary_finding *kept)
{
    trend_result trend = trend_of_rule(RULE_NONE);
    trend.verdict = kept->verdict;
    trend.rate_per_hour = kept->rate_per_hour;
    trend.rate_low = kept->rate_low;
    trend.rate_high = kept->rate_high;
    trend.rate_per_cycle = kept->rate_per_cycle;
    trend.ceiling = kept->ceiling;
    return trend;
}

static series_finding series_of(const summary_finding *kept, const pl_series *series)
{
    return (series_finding){ .series = series,
                             .kind = pl_series_kind_named(series->name),
                             .first = NAN,
                             .last = kept->last,
                             .peak = NAN,
                             .trend = trend_of(kept),
                             .fails_run = kept->verdict == PL_LEAK && !kept->excused,
                             .tolerated = kept->excused,
                             .budget = NAN,
                             .over_budget_at_s = NAN,
                             .limit = NAN };
}

static suspect kept_suspect(const summary_finding *kept)
{
    suspect s = { .heap = kept->heap,
                  .tolerated = kept->excused,
                  .bytes = (int64_t)kept->last,
                  .trend = trend_of(kept) };
    snprintf(s.id, sizeof s.id, "%s", kept->id);
    PL_PUSH(s.frames,
            (pl_shown_frame){ .source.function = kept->function, .module = kept->module });
    return s;
}

void report_from_summary(pl_recording *recording, run_report *r)
{
    const run_summary *summary = &r->summary;
    findings *found = &r->found;
    *found = (findings){ .recording = recording,
                         .valid = summary->valid,
                         .verdict = summary->verdict,
                         .over_budget = summary->over_budget,
                         .exit_status = summary->exit_status,
                         .sensitivity = { NAN, NAN, NAN, false } };
    PL_RESERVE(recording->series, summary->findings.count); /* so that they stay where they are */
    const char *role = summary->findings.items->role;       /* the headline tells of the others */
    if (role)
        pl_replace(&recording->run.role, role);
    PL_EACH (kept, summary->findings) {
        if (role && strcmp(kept->role, role) != 0)
            continue;
        if (kept->function) {
            PL_PUSH(found->suspects, kept_suspect(kept));
            continue;
        }
        PL_PUSH(recording->series,
                (pl_series){ .name = pl_strdup(kept->id), .unit = kept->unit, .decides = true });
        PL_PUSH(found->series, series_of(kept, &PL_LAST(recording->series)));
    }
    found->lead = summary_lead(summary) ? found->series.items : NULL;
    pl_recording_add_event(recording, 0, PL_EVENT_NOTE,
                           "This run's readings have been dropped; only its summary is left.");
}
