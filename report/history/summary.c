#include "report/history/summary.h"

#include <inttypes.h>
#include <string.h>

#include "report/stats/thresholds.h"
#include "report/text/ranking.h"
#include "report/text/wording.h"
#include "store/model/frames.h"

enum { MOST_SUSPECTS = 200, MOST_PATHS = 64, MOST_EARLIER_RUNS = 400, MOST_LEVEL_BYTES = 16384 };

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
    bool in_headline = series == found->lead && !found->culprit;
    finding.explained = series->fails_run && !in_headline &&
                        (series == found->lead || ranking_is_repeat(found, series));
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

/* Library frames are left out, as they change with the compiler's options. */
static phrase call_path(const pl_shown_frames *frames, size_t innermost, size_t *depth)
{
    uint64_t hash = PL_HASH_START;
    *depth = 0;
    for (size_t i = wording_frames_within_main(frames); i-- > innermost;)
        if (!suspect_frame_is_plumbing(&frames->items[i])) {
            hash = suspect_frame_hash(hash, &frames->items[i]);
            ++*depth;
        }
    return phrase_of("%08" PRIx32 " ", (uint32_t)(hash ^ hash >> 32));
}

static char *list_paths(const pl_profile *profile, const suspect *s)
{
    PL_AUTO pl_shown_frames frames = { 0 };
    pl_buffer list = { 0 };
    for (size_t i = 0, depth; i < s->stacks.count && i < MOST_PATHS; i++) {
        pl_stack_frames(profile, &profile->stacks.items[s->stacks.items[i]], &frames);
        phrase path = call_path(&frames, 0, &depth);
        if (depth && !(list.size && strstr(list.bytes, path.text)))
            pl_buffer_add_text(&list, path.text);
    }
    return list.bytes;
}

static summary_finding from_suspect(const pl_profile *profile, const suspect *s)
{
    summary_finding finding = from_trend(s->id, &s->trend, (double)s->bytes);
    finding.unit = s->unit;
    finding.heap = pl_strdup(s->heap ? s->heap : "");
    finding.function = wording_function(s);
    finding.module = pl_strdup(wording_module(s));
    finding.level = pl_strdup(sole_level(s));
    finding.excused = s->tolerated || s->suppressed || s->contained;
    if (!s->frames.count || finding.verdict == PL_BOUNDED)
        return finding;
    size_t depth;
    phrase callers = call_path(&s->frames, s->headline_frame + 1, &depth);
    const pl_frame *site = &s->frames.items[s->headline_frame].source;
    finding.paths = list_paths(profile, s);
    finding.callers = pl_strdup(depth > 1 ? callers.text : NULL);
    finding.source = site->file && site->line ? wording_source(site) : NULL;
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
        PL_PUSH(summary->findings,
                from_suspect(&found->recording->profile, &found->suspects.items[i]));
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
                              .latest = MOST_EARLIER_RUNS,
                              .few_broken = true };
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

bool summary_is_culprit(const summary_finding *finding)
{
    return finding->verdict == PL_LEAK && !finding->excused && !finding->explained;
}

const summary_finding *summary_worst_leak(const run_summary *summary)
{
    const summary_finding *series = NULL;
    PL_EACH (finding, summary->findings) {
        if (!summary_is_culprit(finding))
            continue;
        if (finding->function)
            return finding;
        series = series ? series : finding;
    }
    return series;
}
