#include "report/history/summary.h"

#include <math.h>
#include <string.h>

#include "report/stats/thresholds.h"
#include "report/text/wording.h"

enum { MOST_SUSPECTS = 200, MOST_EARLIER_RUNS = 400, MOST_LEVEL_BYTES = 16384 };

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
                              .hidden_per_hour = trend->hidden_per_hour,
                              .onset_s = trend->onset_s };
}

static const char *level_that_stands_out(const findings *found)
{
    const level_finding *worst = found->levels.levels.items;
    return worst && worst->stands_out ? found->recording->levels.items[worst->level] : NULL;
}

static summary_finding from_series(const findings *found, const series_finding *series)
{
    summary_finding finding = from_trend(series->series->name, &series->trend, series->last);
    finding.unit = series->series->unit;
    finding.level = pl_strdup(finding.verdict == PL_LEAK ? level_that_stands_out(found) : NULL);
    finding.excused = finding.verdict == PL_LEAK && !series->fails_run;
    return finding;
}

/* The level in which nearly all of its surviving blocks were born, or NULL. */
static const char *sole_level(const suspect *s)
{
    double total = 0;
    PL_EACH (born, s->by_level)
        total += (double)born->bytes;
    bool sole = s->blocks >= FEW_BLOCKS && total > 0 &&
                (double)s->by_level.items->bytes >= (1 - SMALL_SHARE) * total;
    return sole ? s->by_level.items->name : NULL;
}

static char *list_levels(const pl_recording *recording)
{
    pl_buffer list = { 0 };
    pl_buffer_add_text(&list, "\n");
    PL_EACH (level, recording->levels)
        pl_buffer_printf(&list, "%s\n", *level);
    if (list.size > MOST_LEVEL_BYTES)
        pl_buffer_clear(&list);
    return list.bytes;
}

static summary_finding from_suspect(const suspect *s)
{
    summary_finding finding = from_trend(s->id, &s->trend, (double)s->bytes);
    finding.heap = pl_strdup(s->heap ? s->heap : "");
    finding.function = wording_function(s);
    finding.module = pl_strdup(wording_module(s));
    finding.level = pl_strdup(sole_level(s));
    finding.excused = s->tolerated || s->suppressed || s->contained;
    return finding;
}

static void add_findings(run_summary *summary, const findings *found)
{
    size_t first = summary->findings.count;
    if (found->lead)
        PL_PUSH(summary->findings, from_series(found, found->lead));
    PL_EACH (series, found->series)
        if (series != found->lead && series->series->decides)
            PL_PUSH(summary->findings, from_series(found, series));
    for (size_t i = 0; i < found->suspects.count && i < MOST_SUSPECTS; i++)
        PL_PUSH(summary->findings, from_suspect(&found->suspects.items[i]));
    for (size_t i = first; i < summary->findings.count; i++)
        summary->findings.items[i].role = pl_strdup(found->role);
}

run_summary summary_of(const findings *found)
{
    run_summary summary = { .run = pl_run_copy(&found->recording->run),
                            .headline = wording_headline(found),
                            .levels = list_levels(found->recording),
                            .verdict = found->verdict,
                            .valid = found->valid,
                            .over_budget = found->over_budget,
                            .exit_status = found->exit_status };
    add_findings(&summary, found);
    PL_EACH (role, found->roles)
        if (role->recording != found->recording)
            add_findings(&summary, role);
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
    summary_filter filter = { .name = summary->run.name,
                              .before_id = summary->run.id,
                              .latest = MOST_EARLIER_RUNS };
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
        if (!strcmp(other->id, finding->id) && same_text(other->function, finding->function) &&
            same_text(other->role, finding->role))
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
            same_text(candidate->module, finding->module) &&
            same_text(candidate->role, finding->role) && !with_id(own, candidate))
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

/* The series of the heap that a leaking stack is in, or NULL. */
static const summary_finding *heap_of(const run_summary *summary, const summary_finding *leak)
{
    PL_EACH (finding, summary->findings)
        if (!finding->function && same_text(pl_series_heap(finding->id), leak->heap) &&
            same_text(finding->role, leak->role))
            return finding;
    return NULL;
}

/* How much work a run did, in the cycles that both runs count, or else in seconds. */
static double length_of(const run_summary *summary, const run_summary *other)
{
    return summary->run.cycles && other->run.cycles ? (double)summary->run.cycles
                                                    : summary->run.duration_s;
}

static bool has_loaded(const run_summary *summary, const char *level)
{
    PL_AUTO char *line = pl_format("\n%s\n", level);
    bool loaded = !summary->levels || strstr(summary->levels, line);
    return loaded;
}

/* Whether the run's work would have set the leak off, and its series, which may be NULL, or else
 * its call stacks would have shown it. */
static bool could_have_shown(const run_summary *summary, const summary_finding *series,
                             bool by_stacks, const run_summary *leaking,
                             const summary_finding *leak)
{
    double share = length_of(summary, leaking) / length_of(leaking, summary);
    double onset = fmax(leak->onset_s / leaking->run.duration_s, 0);
    if ((leak->level && !has_loaded(summary, leak->level)) ||
        (share < onset + (1 - onset) / 2 && share < 2 * onset))
        return false;
    double lost = leak->rate_per_hour * leaking->run.duration_s * (share - onset);
    double hidden = series ? series->hidden_per_hour * summary->run.duration_s : NAN;
    return hidden <= lost || ((by_stacks || isnan(hidden)) && !(share < 0.5));
}

bool summary_clears(const run_summary *summary, const summary_finding *own,
                    const run_summary *leaking, const summary_finding *leak)
{
    if (!summary->valid || (own && own->verdict != PL_BOUNDED))
        return false;
    bool imported = summary->run.kind == PL_KIND_JUDGE;
    if (!leak->function) {
        /* A heap is absent from a probed run that never used it. */
        bool unused = imported || (pl_series_heap(leak->id) &&
                                   heap_of(summary, &(summary_finding){ .heap = "malloc" }));
        return (own || (unused && summary->verdict == PL_BOUNDED)) &&
               could_have_shown(summary, own, false, leaking, leak);
    }
    /* Only suspects are listed, so a stack's absence counts if the run could have named it. */
    const summary_finding *heap = heap_of(summary, leak);
    bool probed = heap || heap_of(summary, &(summary_finding){ .heap = "malloc" });
    bool by_stacks = own || (probed && (imported || same_text(summary->run.probe, "stacks")));
    const summary_finding *worst = summary_worst_leak(summary);
    bool decided = own || (heap ? heap->verdict == PL_BOUNDED : summary->verdict == PL_BOUNDED) ||
                   (by_stacks && worst && worst->function);
    return (own || probed) && decided && could_have_shown(summary, heap, by_stacks, leaking, leak);
}
