/* The report as text or Markdown: short enough for one screen, a pull request or a chat. */
#include "report/render/formats/formats.h"
#include "report/render/sections/sections.h"
#include "report/text/wording.h"

enum {
    SERIES = 12,
    SUSPECTS = 3,
    FRAMES = 5,
    SETTLED = 3,
    LARGEST = 5,
    ROWS = 8,
    NIGHTS = 5,
    OUTPUT_LINES = 15
};

#define SETTLED_SHARE 0.01 /* of the leading series; smaller caches are left to the page */

static void add_verdict(document *d, const run_report *r)
{
    const findings *found = &r->found;
    const pl_run *run = &r->summary.run;
    PL_AUTO char *title = section_title(run), *origin = section_origin(run);
    PL_AUTO char *validity = wording_validity(run, found->valid);
    PL_AUTO char *novelty = section_news(r);
    document_heading(d, "%s", title);
    if (*origin)
        document_line(d, TONE_QUIET, "%s", origin);
    document_line(d, found->valid ? TONE_PLAIN : TONE_BAD, "%s.", validity);
    document_break(d);
    document_line(d, found->over_budget ? TONE_BAD : tone_of_verdict(found->verdict), "Verdict: %s",
                  pl_verdict_name(found->verdict));
    document_line(d, TONE_STRONG, "%s.", r->summary.headline);
    if (novelty)
        document_line(d, TONE_PLAIN, "%s.", novelty);
    if (found->lead && found->lead->trend.rule)
        document_line(d, TONE_QUIET, "%s: %s", found->lead->series->name,
                      explain_series(found, found->lead).text);
    section_clues(d, found);
    document_break(d);
}

static void add_unlisted(document *d, const size_t counts[PL_LEAK + 1])
{
    static const pl_verdict order[] = { PL_LEAK, PL_UNDECIDED, PL_BOUNDED };
    PL_AUTO pl_buffer list = { 0 };
    for (size_t i = 0; i < PL_COUNT(order); i++)
        if (counts[order[i]])
            pl_buffer_printf(&list, "%s%s %s", list.size ? ", " : "",
                             pl_count(counts[order[i]]).text,
                             order[i] == PL_LEAK ? "leaking" : pl_verdict_name(order[i]));
    if (list.size)
        document_line(d, TONE_QUIET, "Other series: %s.", list.bytes);
}

static void add_series(document *d, const findings *found)
{
    PL_AUTO series_ranking ranking = ranking_of_series(found), shown = { 0 };
    size_t left[PL_LEAK + 1] = { 0 };
    PL_EACH (row, ranking) {
        const series_finding *f = *row;
        bool matters = f->series->decides || f->over_budget;
        bool wanted = ranking_shows_all(found) || ranking_is_total(f) ||
                      (matters && ranking_is_notable(found, f));
        if (wanted && shown.count < SERIES)
            PL_PUSH(shown, f);
        else
            left[f->trend.verdict] += matters;
    }
    section_series_table(d, found, &shown);
    d->last_block = BLOCK_LINE;
    add_unlisted(d, left);
}

static char *suspect_line(const run_report *r, const suspect *s)
{
    PL_AUTO char *place = wording_suspect_place(s);
    char *line = pl_format("%s: %s, %s", place, wording_suspect_verdict(s),
                           phrase_suspect_figure(&r->found, s).text);
    return line;
}

static void add_suspect(document *d, const run_report *r, const suspect *s)
{
    PL_AUTO char *line = suspect_line(r, s), *holding = section_holding(r, s);
    PL_AUTO char *stack = section_stack(s, FRAMES);
    const char *hint = wording_symbol_hint(&r->found.recording->profile, s);
    document_line(d, tone_of_suspect(s), "%s", line);
    document_line(d, TONE_QUIET, "%s Id %s.", holding, s->id);
    section_holders(d, s);
    if (*stack)
        document_code(d, stack);
    if (hint && s == r->found.suspects.items)
        document_line(d, TONE_QUIET, "%s", hint);
    document_break(d);
}

static void add_suspects(document *d, const run_report *r)
{
    size_t in_full = 0, in_brief = 0, left_out = 0;
    PL_EACH (s, r->found.suspects) {
        bool explains = ranking_explains_verdict(&r->found, s);
        if (s->trend.verdict == PL_BOUNDED)
            continue;
        if ((!trend_grows_steadily(&s->trend) && !explains) || in_full + in_brief == ROWS) {
            left_out++;
            continue;
        }
        if (!in_full && !in_brief)
            document_heading(d, "Suspects");
        if (explains && in_full < SUSPECTS && !in_brief) {
            add_suspect(d, r, s);
            in_full++;
            continue;
        }
        PL_AUTO char *line = suspect_line(r, s);
        document_item(d, "%s", line);
        in_brief++;
    }
    if (left_out && in_full + in_brief)
        document_line(d, TONE_QUIET, "The HTML and JSON reports have %s.",
                      phrase_count(left_out, "more suspect").text);
}

static void add_settled(document *d, const findings *found)
{
    const series_finding *lead = found->lead;
    double least = lead && lead->series->unit == PL_UNIT_BYTES ? SETTLED_SHARE * lead->last : 0;
    size_t count = 0;
    PL_EACH (s, found->suspects) {
        if (s->trend.verdict != PL_BOUNDED || (double)s->bytes < least || count == SETTLED)
            continue;
        if (!count++)
            document_heading(d, "Grew, but levelled off");
        PL_AUTO char *place = wording_suspect_place(s);
        document_item(d, "%s, at %s", place, phrase_suspect_amount(s, (double)s->bytes).text);
    }
}

static void add_role(document *d, const run_report *r)
{
    const findings *found = &r->found;
    section_role_heading(d, found);
    document_break(d);
    add_series(d, found);
    largest_stacks largest = largest_stacks_find(found);
    section_over_budget(d, &largest, LARGEST);
    add_suspects(d, r);
    add_settled(d, found);
    if (section_has_custom_heaps(&found->recording->profile)) {
        document_heading(d, "Custom heaps");
        section_heaps(d, &found->recording->profile, true, ROWS);
    }
    section_shared_addresses(d, found, ROWS);
    if (found->verdict == PL_LEAK && found->levels.levels.count > 1)
        section_levels(d, found, ROWS);
}

char *render_brief(const run_report *r, report_style style)
{
    const findings *found = &r->found;
    document d = { .style = style };
    add_verdict(&d, r);
    section_crashes(&d, found->recording, SUSPECTS);
    section_roles(&d, found);
    for (size_t i = 0; i < findings_role_count(found); i++) {
        run_report role = report_of_role(r, i);
        if (!i || role.found.verdict == PL_LEAK ||
            (found->valid && role.found.verdict == PL_UNDECIDED))
            add_role(&d, &role);
    }
    section_alerts_and_marks(&d, found->recording, ROWS);
    if (r->earlier.count && found->lead) {
        document_heading(&d, "Earlier runs, by %s", found->lead->series->name);
        section_nights(&d, r, NIGHTS);
    }
    section_sensitivity(&d, found);
    section_notes(&d, found, SERIES);
    section_screenshots(&d, found->recording);
    section_last_output(&d, found, OUTPUT_LINES);
    if (style.format == FORMAT_MARKDOWN && r->summary.run.command) {
        document_heading(&d, "To repeat the run");
        document_code(&d, r->summary.run.command);
    }
    section_next_step(&d, r);
    return document_take(&d);
}
