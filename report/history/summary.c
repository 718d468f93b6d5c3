#include "report/history/summary.h"

#include <string.h>

#include "report/text/wording.h"

enum { MOST_SUSPECTS = 200, MOST_EARLIER_RUNS = 400 };

static summary_finding from_trend(const char *id, const trend_result *trend, double last)
{
    return (summary_finding){ .id = pl_strdup(id),
                              .verdict = trend->verdict,
                              .rate_per_hour = trend->rate_per_hour,
                              .rate_low = trend->rate_low,
                              .rate_high = trend->rate_high,
                              .rate_per_cycle = trend->rate_per_cycle,
                              .ceiling = trend->ceiling,
                              .last = last,
                              .hidden_per_hour = trend->hidden_per_hour };
}

static summary_finding from_series(const series_finding *series)
{
    summary_finding finding = from_trend(series->series->name, &series->trend, series->last);
    finding.unit = series->series->unit;
    finding.excused = finding.verdict == PL_LEAK && !series->fails_run;
    return finding;
}

static summary_finding from_suspect(const suspect *s)
{
    summary_finding finding = from_trend(s->id, &s->trend, (double)s->bytes);
    finding.heap = pl_strdup(s->heap ? s->heap : "");
    finding.function = wording_function(s);
    finding.module = pl_strdup(wording_module(s));
    finding.verdict = s->verdict;
    finding.excused = s->tolerated || s->suppressed;
    return finding;
}

run_summary summary_of(const findings *found)
{
    run_summary summary = { .run = pl_run_copy(&found->recording->run),
                            .headline = wording_headline(found),
                            .verdict = found->verdict,
                            .valid = found->valid,
                            .over_budget = found->over_budget,
                            .exit_status = found->exit_status };
    if (found->lead)
        PL_PUSH(summary.findings, from_series(found->lead));
    PL_EACH (series, found->series)
        if (series != found->lead && series->series->decides)
            PL_PUSH(summary.findings, from_series(series));
    for (size_t i = 0; i < found->suspects.count && i < MOST_SUSPECTS; i++)
        PL_PUSH(summary.findings, from_suspect(&found->suspects.items[i]));
    return summary;
}

bool summary_complete(store *s, run_summary *summary, pl_error *err)
{
    if (summary->headline)
        return true;
    pl_recording recording = { 0 };
    findings found = { 0 };
    bool ok = store_load(s, summary->run.id, NULL, &recording, err) &&
              findings_build(&recording, &(findings_options){ 0 }, &found, err);
    if (ok) {
        run_summary_clear(summary);
        *summary = summary_of(&found);
        findings_clear(&found);
    }
    pl_recording_clear(&recording);
    return ok;
}

bool summary_load_earlier(store *s, const run_summary *summary, run_summaries *earlier,
                          pl_error *err)
{
    const summary_finding *lead = summary_lead(summary);
    summary_filter filter = { .name = summary->run.name,
                              .before_id = summary->run.id,
                              .latest = MOST_EARLIER_RUNS,
                              .series = lead ? lead->id : "" };
    return store_list_summaries(s, &filter, earlier, err);
}

const summary_finding *summary_lead(const run_summary *summary)
{
    const summary_finding *first = summary->findings.items;
    return summary->findings.count && !first->function ? first : NULL;
}

const char *summary_finding_name(const summary_finding *finding)
{
    return finding->function ? finding->function : finding->id;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? !strcmp(a, b) : a == b;
}

static const summary_finding *with_id(const run_summary *summary, const summary_finding *finding)
{
    PL_EACH (other, summary->findings)
        if (!strcmp(other->id, finding->id) && same_text(other->function, finding->function))
            return other;
    return NULL;
}

const summary_finding *summary_match(const run_summary *other, const run_summary *own,
                                     const summary_finding *finding)
{
    const summary_finding *exact = with_id(other, finding);
    if (exact || !finding->function)
        return exact;
    PL_EACH (candidate, other->findings)
        if (same_text(candidate->function, finding->function) &&
            same_text(candidate->module, finding->module) && !with_id(own, candidate))
            return candidate;
    return NULL;
}

const summary_finding *summary_worst_leak(const run_summary *summary)
{
    const summary_finding *series = NULL;
    PL_EACH (finding, summary->findings) {
        if (finding->verdict != PL_LEAK || finding->excused)
            continue;
        if (finding->function)
            return finding;
        series = series ? series : finding;
    }
    return series;
}

bool summary_is_culprit(const run_summary *summary, const summary_finding *finding)
{
    return finding->verdict == PL_LEAK && !finding->excused &&
           (finding->function || !summary_worst_leak(summary)->function);
}

static bool names_stacks(const run_summary *summary)
{
    PL_EACH (finding, summary->findings)
        if (finding->function)
            return true;
    return summary->run.probe && !strcmp(summary->run.probe, "stacks");
}

bool summary_clears(const run_summary *summary, const summary_finding *own,
                    const summary_finding *leak)
{
    if (!summary->valid)
        return false;
    if (own)
        return own->verdict == PL_BOUNDED;
    /* Only suspects are listed, so a stack's absence counts if the run could have named it. */
    if (leak->function)
        return summary->verdict == PL_BOUNDED ||
               (summary->verdict == PL_LEAK && names_stacks(summary));
    return summary->verdict == PL_BOUNDED && summary->run.kind == PL_KIND_JUDGE;
}

leak_history summary_leak_history(const run_summaries *earlier, const run_summary *own,
                                  const summary_finding *finding)
{
    leak_history past = { 0 };
    PL_EACH (night, *earlier) {
        const summary_finding *match = summary_match(night, own, finding);
        if (match && match->verdict == PL_LEAK) {
            past.first = past.first ? past.first : night;
            past.latest = night;
            past.is_new = false;
        } else if (summary_clears(night, match, finding)) {
            past.nights_without++;
            past.is_new = true;
        }
    }
    return past;
}

const summary_finding *summary_new_leak(const run_summaries *earlier, const run_summary *own)
{
    PL_EACH (finding, own->findings)
        if (summary_is_culprit(own, finding) && summary_leak_history(earlier, own, finding).is_new)
            return finding;
    return NULL;
}
