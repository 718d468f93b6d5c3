#include "report/render/sections/sections.h"

#include <math.h>
#include <string.h>

#include "report/text/wording.h"
#include "store/base/text.h"

tone tone_of_series(const series_finding *finding)
{
    if (finding->fails_run || finding->over_budget)
        return TONE_BAD;
    return finding->trend.verdict == PL_BOUNDED ? TONE_GOOD : TONE_UNSURE;
}

tone tone_of_suspect(const suspect *s)
{
    return s->trend.verdict == PL_LEAK && !suspect_is_blamed(s) ? TONE_UNSURE
                                                                : tone_of_verdict(s->trend.verdict);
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
    add_clause(&out, "revision ", phrase_revision(run).text);
    add_clause(&out, "on ", run->host);
    add_clause(&out, "measured ", run->executable ? pl_file_name(run->executable) : NULL);
    add_clause(&out, "probe ", run->probe);
    return pl_buffer_take(&out);
}

void section_remainder(document *d, size_t count, size_t most, const char *noun)
{
    if (count > most)
        document_line(d, TONE_QUIET, "And %s.", phrase_count(count - most, noun).text);
}

void section_levels(document *d, const findings *found, size_t most)
{
    const level_findings *levels = &found->levels;
    if (!levels->levels.count)
        return;
    document_heading(d, "Levels");
    if (levels->caveat)
        document_line(d, TONE_QUIET, "%s", levels->caveat);
    document_add_columns(d, "Level|>Cycles|>Left per load|~>95% interval|");
    for (size_t i = 0; i < levels->levels.count && i < most; i++) {
        const level_finding *level = &levels->levels.items[i];
        document_add_cell(d, TONE_PLAIN, found->recording->levels.items[level->level]);
        document_add_cell(d, TONE_PLAIN, pl_count(level->cycles).text);
        phrase left = phrase_change(level->bytes_per_cycle, PL_UNIT_BYTES);
        document_add_cell(d, TONE_PLAIN, *left.text ? left.text : "unknown");
        document_add_cell(d, TONE_QUIET,
                          phrase_interval(level->low, level->high, PL_UNIT_BYTES).text);
        document_add_cell(d, TONE_BAD, level->leaks ? "leaks" : "");
    }
    document_end_table(d);
    section_remainder(d, levels->levels.count, most, "more level");
}

/* An alert about the target only repeats how the run ended. */
static bool is_news(const pl_alert *alert)
{
    return alert->kind != PL_ALERT_TARGET;
}

void section_alerts_and_marks(document *d, const pl_recording *recording, size_t most)
{
    size_t alerts = 0, marks = 0, shown = 0;
    PL_EACH (alert, recording->alerts)
        alerts += is_news(alert);
    PL_EACH (event, recording->events)
        marks += event->kind == PL_EVENT_MARK;
    if (!alerts && !marks)
        return;
    document_heading(d, !marks ? "Alerts" : alerts ? "Alerts and marks" : "Marks");
    PL_EACH (alert, recording->alerts)
        if (is_news(alert) && shown++ < most)
            document_item(d, "At %s, %s alert%s: %s",
                          phrase_moment(&recording->run, alert->time_s).text,
                          pl_alert_kind_name(alert->kind), alert->firing ? "" : " withdrawn",
                          alert->message ? alert->message : "");
    section_remainder(d, alerts, most, "more alert");
    shown = 0;
    PL_EACH (event, recording->events)
        if (event->kind == PL_EVENT_MARK && shown++ < most)
            document_item(d, "At %s: %s", phrase_moment(&recording->run, event->time_s).text,
                          event->text);
    section_remainder(d, marks, most, "more mark");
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
    section_remainder(d, count, most, "more note");
}

void section_sensitivity(document *d, const findings *found)
{
    PL_AUTO char *sensitivity = wording_sensitivity(found);
    if (sensitivity) {
        document_heading(d, "How small a leak this run could see");
        document_line(d, TONE_PLAIN, "%s", sensitivity);
    }
}

void section_notes(document *d, const findings *found, size_t most)
{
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
