#include "report/words/sections.h"

#include <math.h>
#include <string.h>

#include "report/document/escape.h"
#include "report/words/wording.h"

tone tone_of_series(const series_finding *finding)
{
    if (finding->fails_run || finding->over_budget)
        return TONE_BAD;
    return finding->trend.verdict == PL_BOUNDED ? TONE_GOOD : TONE_UNSURE;
}

tone tone_of_suspect(const suspect *s)
{
    return s->verdict == PL_LEAK && !suspect_is_blamed(s) ? TONE_UNSURE
                                                          : tone_of_verdict(s->verdict);
}

char *section_title(const pl_run *run)
{
    return run->id ? pl_format("%s, run %lld", run->name, (long long)run->id)
                   : pl_strdup(run->name);
}

static void add_clause(pl_buffer *out, const char *before, const char *text)
{
    if (text && *text)
        pl_buffer_printf(out, "%s%s%s", out->size ? ", " : "", before, text);
}

char *section_origin(const pl_run *run)
{
    pl_buffer out = { 0 };
    add_clause(&out, "", phrase_date(run).text);
    add_clause(&out, "on ", run->host);
    add_clause(&out, "measured ", run->executable);
    add_clause(&out, "probe ", run->probe);
    return pl_buffer_take(&out);
}

char *section_stack(const suspect *s, size_t most)
{
    pl_buffer out = { 0 };
    /* When room is short, the allocator's own frames are the first to go. */
    size_t first = s->frames.count > most ? s->headline_frame : 0, i = first;
    for (; i < s->frames.count && i - first < most; i++) {
        const pl_shown_frame *frame = &s->frames.items[i];
        char *function = pl_frame_name(frame), *name = wording_place(function, NULL);
        char *source = wording_source(&frame->source);
        const char *module = frame->source.function && frame->module ? frame->module : "";
        char *line = pl_format("%s%s%s%s%s%s", name, frame->source.inlined ? " (inlined)" : "",
                               *source ? " at " : "", source, *module ? " in " : "", module);
        escape_line(&out, line);
        pl_buffer_add_text(&out, "\n");
        free(line);
        free(source);
        free(name);
        free(function);
    }
    if (i < s->frames.count)
        pl_buffer_printf(&out, "and %s\n", phrase_count(s->frames.count - i, "more caller").text);
    return pl_buffer_take(&out);
}

static void add_birthplace(pl_buffer *out, const survivor_list *groups, const char *kind)
{
    double total = 0;
    PL_EACH (group, *groups)
        total += (double)group->bytes;
    if (total > 0 && groups->items->name && (double)groups->items->bytes >= 0.75 * total)
        pl_buffer_printf(out, "; %.0f%% born in %s %s", 100 * (double)groups->items->bytes / total,
                         kind, groups->items->name);
}

char *section_holding(const run_report *r, const suspect *s)
{
    pl_buffer out = { 0 };
    pl_buffer_printf(&out, "Holds %s", pl_bytes(s->bytes).text);
    if (s->blocks > 0)
        pl_buffer_printf(&out, " in %s", phrase_count(s->blocks, "block").text);
    if (s->heap)
        pl_buffer_printf(&out, " of %s", phrase_heap(s->heap).text);
    if (s->stacks.count > 1)
        pl_buffer_printf(&out, ", from %s", phrase_count(s->stacks.count, "call path").text);
    add_birthplace(&out, &s->by_level, "level");
    add_birthplace(&out, &s->by_phase, "phase");
    char *novelty = section_novelty(r, report_summary_of_suspect(r, s));
    pl_buffer_printf(&out, "%s%s.", novelty ? ". " : "", novelty ? novelty : "");
    free(novelty);
    return pl_buffer_take(&out);
}

const summary_finding *section_worst_leak(const run_summary *summary)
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

char *section_novelty(const run_report *r, const summary_finding *finding)
{
    if (!finding || finding->verdict != PL_LEAK || !summary_any_judged(&r->earlier))
        return NULL;
    const run_summary *first = summary_first_leak(&r->earlier, &r->summary, finding);
    if (!first)
        return pl_format("New: not seen in %s", phrase_count(r->earlier.count, "earlier run").text);
    phrase date = phrase_date(&first->run);
    return pl_format("First seen in run %lld%s%s", (long long)first->run.id,
                     *date.text ? ", on " : "", date.text);
}

void section_series_table(document *d, const findings *found, const series_ranking *rows)
{
    const pl_run *run = &found->recording->run;
    document_add_columns(d, "Series|~|Verdict|>Last|>Per cycle");
    document_add_column(d, "%s>Per %s", run->cycles && !run->step_name ? "~" : "",
                        wording_period(run));
    document_add_column(d, "~>Ceiling");
    PL_EACH (row, *rows) {
        const series_finding *f = *row;
        pl_unit unit = f->series->unit;
        bool rising = f->trend.verdict != PL_BOUNDED;
        double per_cycle = rising && !run->step_name ? f->trend.rate_per_cycle : NAN;
        double per_period = rising ? wording_per_period(run, f->trend.rate_per_hour) : NAN;
        document_add_cell(d, TONE_PLAIN, f->series->name);
        document_add_sparkline(d, tone_of_series(f), &f->chart);
        document_add_cell(d, tone_of_series(f), wording_series_verdict(f));
        document_add_cell(d, TONE_PLAIN, phrase_amount(f->last, unit).text);
        document_add_cell(d, TONE_PLAIN, phrase_change(per_cycle, unit).text);
        document_add_cell(d, TONE_PLAIN, phrase_change(per_period, unit).text);
        document_add_cell(d, TONE_PLAIN, phrase_amount(f->trend.ceiling, unit).text);
    }
    document_end_table(d);
}

static void add_remainder(document *d, size_t count, size_t most, const char *noun)
{
    if (count > most)
        document_line(d, TONE_QUIET, "And %s.", phrase_count(count - most, noun).text);
}

void section_levels(document *d, const findings *found, size_t most)
{
    const level_findings *levels = &found->levels;
    if (levels->levels.count)
        document_heading(d, "Levels");
    if (levels->follows != GROWTH_FOLLOWS_UNKNOWN && found->verdict == PL_LEAK)
        document_line(d, TONE_PLAIN, "Growth follows %s.",
                      levels->follows == GROWTH_FOLLOWS_TIME ? "time, not cycles"
                                                             : "cycles, not time");
    document_add_columns(d, "Level|>Cycles|>Left per load|~>95% interval|");
    for (size_t i = 0; i < levels->levels.count && i < most; i++) {
        const level_finding *level = &levels->levels.items[i];
        document_add_cell(d, TONE_PLAIN, found->recording->levels.items[level->level]);
        document_add_cell(d, TONE_PLAIN, pl_count(level->cycles).text);
        document_add_cell(d, TONE_PLAIN, phrase_change(level->bytes_per_cycle, PL_UNIT_BYTES).text);
        document_add_cell(d, TONE_QUIET,
                          phrase_interval(level->low, level->high, PL_UNIT_BYTES).text);
        document_add_cell(d, TONE_BAD, level->leaks ? "leaks" : "");
    }
    document_end_table(d);
    add_remainder(d, levels->levels.count, most, "more level");
    if (levels->caveat)
        document_line(d, TONE_QUIET, "%s", levels->caveat);
}

static char *new_leaks(const run_report *r, const run_summary *night)
{
    enum { MOST_NAMED = 3 };
    size_t position = night == &r->summary ? r->earlier.count : (size_t)(night - r->earlier.items);
    run_summaries before = { r->earlier.items, position, position };
    const summary_finding *worst = section_worst_leak(night);
    pl_buffer out = { 0 };
    size_t count = 0;
    PL_EACH (finding, night->findings) {
        /* Where stacks are named, the series that they swell are no news. */
        if (!worst || finding->verdict != PL_LEAK || !finding->function != !worst->function ||
            summary_first_leak(&before, night, finding))
            continue;
        if (count++ == MOST_NAMED) {
            pl_buffer_add_text(&out, " and more");
            break;
        }
        add_clause(&out, "", summary_finding_name(finding));
    }
    return pl_buffer_take(&out);
}

static void add_night(document *d, const run_report *r, const run_summary *night)
{
    const pl_run *run = &night->run;
    const summary_finding *lead = summary_lead(&r->summary);
    const summary_finding *f = lead ? summary_match(night, &r->summary, lead) : NULL;
    bool rising = f && f->verdict != PL_BOUNDED;
    pl_unit unit = f ? f->unit : PL_UNIT_BYTES;
    char *leaks = new_leaks(r, night);
    document_add_cell(d, night == &r->summary ? TONE_STRONG : TONE_PLAIN,
                      phrase_of("%lld", (long long)run->id).text);
    document_add_cell(d, TONE_PLAIN, phrase_date(run).text);
    if (night->headline)
        document_add_cell(d, tone_of_status(night->exit_status),
                          wording_outcome(run, night->verdict, night->exit_status));
    else
        document_add_cell(d, TONE_QUIET, pl_end_name(run->end));
    document_add_cell(d, TONE_PLAIN, phrase_change(rising ? f->rate_per_cycle : NAN, unit).text);
    document_add_cell(
        d, TONE_PLAIN,
        phrase_change(rising ? wording_per_period(run, f->rate_per_hour) : NAN, unit).text);
    document_add_cell(d, TONE_PLAIN, phrase_amount(f ? f->ceiling : NAN, unit).text);
    document_add_cell(d, TONE_PLAIN, leaks);
    free(leaks);
}

void section_nights(document *d, const run_report *r, size_t most)
{
    size_t count = r->earlier.count;
    if (!count)
        return;
    document_add_columns(d, ">Run|~Started|Verdict|>Per cycle");
    document_add_column(d, "%s>Per %s", r->summary.run.cycles ? "~" : "",
                        wording_period(&r->summary.run));
    document_add_columns(d, ">Ceiling|~First leaked");
    add_night(d, r, &r->summary);
    for (size_t i = 0; i < count && i < most; i++)
        add_night(d, r, &r->earlier.items[count - 1 - i]);
    document_end_table(d);
}

void section_alerts_and_marks(document *d, const pl_recording *recording, size_t most)
{
    size_t marks = 0;
    PL_EACH (event, recording->events)
        marks += event->kind == PL_EVENT_MARK;
    if (!recording->alerts.count && !marks)
        return;
    document_heading(d, !marks ? "Alerts" : recording->alerts.count ? "Alerts and marks" : "Marks");
    for (size_t i = 0; i < recording->alerts.count && i < most; i++) {
        const pl_alert *alert = &recording->alerts.items[i];
        document_item(d, "At %s, %s alert %s: %s",
                      phrase_moment(&recording->run, alert->time_s).text,
                      pl_alert_kind_name(alert->kind), pl_alert_state_name(alert->firing),
                      alert->message ? alert->message : "");
    }
    add_remainder(d, recording->alerts.count, most, "more alert");
    size_t shown = 0;
    PL_EACH (event, recording->events)
        if (event->kind == PL_EVENT_MARK && shown++ < most)
            document_item(d, "At %s: %s", phrase_moment(&recording->run, event->time_s).text,
                          event->text);
    add_remainder(d, marks, most, "more mark");
}

static void add_events(document *d, const pl_events *events, pl_event_kind kind, const char *title,
                       size_t most)
{
    size_t count = 0;
    PL_EACH (event, *events) {
        if (event->kind != kind)
            continue;
        if (!count)
            document_heading(d, "%s", title);
        if (count++ < most)
            document_item(d, "%s", event->text);
    }
    add_remainder(d, count, most, "more note");
}

void section_limits(document *d, const findings *found, size_t most)
{
    char *sensitivity = wording_sensitivity(found);
    if (sensitivity) {
        document_heading(d, "How small a leak this run could see");
        document_line(d, TONE_PLAIN, "%s", sensitivity);
    }
    free(sensitivity);
    add_events(d, &found->recording->events, PL_EVENT_BLIND_SPOT, "What was not seen", most);
    add_events(d, &found->recording->events, PL_EVENT_NOTE, "Notes", most);
}

static const char *last_lines(const char *text, size_t count)
{
    const char *at = text + strlen(text);
    while (at > text && at[-1] == '\n')
        at--;
    for (; at > text; at--)
        if (at[-1] == '\n' && !--count)
            break;
    return at;
}

void section_last_output(document *d, const findings *found, size_t most)
{
    const pl_run *run = &found->recording->run;
    if (found->valid || !run->last_output || !*run->last_output)
        return;
    document_heading(d, "The target's last output");
    document_code(d, last_lines(run->last_output, most));
    if (run->log_path)
        document_line(d, TONE_QUIET, "The log is %s", run->log_path);
}
