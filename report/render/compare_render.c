/* A comparison of two runs, in every format. */
#include <math.h>

#include "report/history/leak_story.h"
#include "report/render/compare_render.h"
#include "report/render/formats/json_values.h"
#include "report/render/formats/junit_cases.h"
#include "report/render/page/chart.h"
#include "report/render/page/frame.h"
#include "report/render/page/parts.h"
#include "report/render/sections/sections.h"
#include "report/render/sections/session_entries.h"
#include "report/text/wording.h"

static const summary_finding *subject_of(const change *c)
{
    return c->after ? c->after : c->before;
}

/* In a table or as a test, a series keeps the name that options know it by. */
static char *row_name(const change *c)
{
    const summary_finding *f = subject_of(c);
    return f->function ? leak_name(f)
                       : pl_format("%s%s%s", f->id, f->role ? " in " : "", f->role ? f->role : "");
}

static bool is_worse(change_kind kind)
{
    return kind <= CHANGE_HIGHER;
}

static bool is_better(change_kind kind)
{
    return kind >= CHANGE_SLOWER;
}

static const char *direction(const comparison *c)
{
    bool worse = c->before->valid && !c->after->valid, unclear = false;
    bool better =
        c->before->over_budget && !c->after->over_budget && c->after->verdict != PL_UNDECIDED;
    worse |= c->after->over_budget && !c->before->over_budget;
    PL_EACH (one, c->changes) {
        worse |= is_worse(one->kind);
        better |= is_better(one->kind);
        bool leaked = one->before && one->before->verdict == PL_LEAK;
        unclear |=
            one->kind == CHANGE_UNCLEAR && summary_is_culprit(leaked ? one->before : one->after);
    }
    /* A run is not better while it cannot tell of a leak that the other has. */
    better &= !unclear;
    if (worse || better)
        return !better ? "worse" : worse ? "mixed" : "better";
    bool decided = c->before->verdict != PL_UNDECIDED && c->after->verdict != PL_UNDECIDED;
    PL_EACH (one, c->changes)
        unclear |= one->kind == CHANGE_UNCLEAR;
    return unclear || !decided ? "unclear" : "same";
}

static char *headline(const comparison *c)
{
    static const char *const wording[] = {
        [CHANGE_NEW] = "%s has begun to leak",
        [CHANGE_FASTER] = "%s leaks faster",
        [CHANGE_HIGHER] = "%s levels off higher",
        [CHANGE_SAME] = "%s leaks as before",
        [CHANGE_UNCLEAR] = "%s leaks in one run, and the other cannot tell",
        [CHANGE_SLOWER] = "%s leaks more slowly",
        [CHANGE_LOWER] = "%s levels off lower",
        [CHANGE_FIXED] = "%s no longer leaks",
    };
    pl_buffer out = { 0 };
    const char *word = direction(c);
    pl_buffer_printf(&out, "%c%s: ", *word - 'a' + 'A', word + 1);
    size_t start = out.size;
    if (!c->after->valid)
        pl_buffer_add_text(&out, "the later test was not valid");
    else if (c->before->over_budget != c->after->over_budget)
        pl_buffer_printf(&out, "only the %s run went over budget",
                         c->after->over_budget ? "later" : "earlier");
    PL_EACH (one, c->changes) {
        bool is_echo = one->kind == CHANGE_UNCLEAR && !subject_of(one)->function &&
                       subject_of(c->changes.items)->function;
        if (is_echo || (one > c->changes.items && one->kind == one[-1].kind))
            continue;
        pl_buffer_add_text(&out, out.size > start ? "; " : "");
        PL_AUTO char *name = leak_name(subject_of(one));
        pl_buffer_printf(&out, wording[one->kind], name);
    }
    if (out.size == start)
        pl_buffer_add_text(&out, "no leak was found in either run, and no ceiling moved");
    return pl_buffer_take(&out);
}

static phrase state(const comparison *c, const run_summary *summary, const summary_finding *f)
{
    const pl_run *run = &summary->run;
    if (!f)
        return phrase_of("not seen");
    if (f->verdict == PL_BOUNDED && isfinite(f->ceiling))
        return phrase_of("under %s", pl_amount(f->ceiling, f->unit).text);
    if (f->verdict != PL_LEAK)
        return phrase_of("%s", pl_verdict_name(f->verdict));
    double rate = c->per_cycle ? f->rate_per_cycle : wording_per_period(run, f->rate_per_hour);
    return phrase_of("%s per %s", phrase_change(rate, f->unit).text,
                     c->per_cycle ? "cycle" : wording_period(run));
}

/* After divided by before, of the rate or the ceiling; or NAN. */
static double ratio(const comparison *c, const change *one)
{
    if (one->kind == CHANGE_HIGHER || one->kind == CHANGE_LOWER)
        return one->after->ceiling / one->before->ceiling;
    if (one->kind != CHANGE_FASTER && one->kind != CHANGE_SLOWER)
        return NAN;
    return comparison_rate(c, one->after) / comparison_rate(c, one->before);
}

static char *as_json(const comparison *c, const char *summary_line)
{
    json_t *o = json_object(), *changes = json_array();
    json_put(o, "schema", json_integer(JSON_SCHEMA_VERSION));
    json_put(o, "before", json_of_summary(c->before, summary_lead(c->before)));
    json_put(o, "after", json_of_summary(c->after, summary_lead(c->after)));
    json_put(o, "direction", json_string(direction(c)));
    json_put(o, "headline", json_of_text(summary_line));
    PL_EACH (one, c->changes) {
        const summary_finding *f = subject_of(one);
        json_t *entry = json_object();
        json_put(entry, "change", json_string(change_name(one->kind)));
        json_put(entry, "kind", json_string(f->function ? "stack" : "series"));
        json_put(entry, "name", json_of_text(summary_finding_name(f)));
        json_put(entry, "role", json_of_text(f->role));
        json_put(entry, "module", json_of_text(f->module));
        json_put(entry, "unit", json_string(pl_unit_name(f->unit)));
        json_put(entry, "ratio", json_of_number(ratio(c, one)));
        json_put(entry, "before", json_of_summary_finding(&c->before->run, one->before));
        json_put(entry, "after", json_of_summary_finding(&c->after->run, one->after));
        json_array_append_new(changes, entry);
    }
    json_put(o, "changes", changes);
    return json_finish(o);
}

static char *as_junit(const comparison *c, const char *summary_line)
{
    junit_suite suite = { .name = c->after->run.name };
    junit_add(&suite, (junit_case){ .name = "the later test is valid",
                                    .outcome = c->after->valid ? JUNIT_PASS : JUNIT_ERROR,
                                    .message = summary_line });
    PL_EACH (one, c->changes) {
        PL_AUTO char *name = row_name(one);
        PL_AUTO char *message =
            pl_format("%s: was %s, is %s", change_name(one->kind),
                      state(c, c->before, one->before).text, state(c, c->after, one->after).text);
        junit_add(&suite, (junit_case){ .name = name,
                                        .outcome = is_worse(one->kind)           ? JUNIT_FAILURE
                                                   : one->kind == CHANGE_UNCLEAR ? JUNIT_SKIPPED
                                                                                 : JUNIT_PASS,
                                        .message = message });
    }
    return junit_finish(&suite);
}

static void add_side(document *d, const char *side, const run_summary *summary)
{
    PL_AUTO char *validity = wording_validity(&summary->run, summary->valid);
    if (d->style.format == FORMAT_HTML)
        return document_markup(
            d,
            "<section class=\"card\"><h2><span class=\"badge %s\">%s</span> %s: %s, %s</h2>"
            "<p>%s.</p><p class=\"quiet\">%s.</p></section>\n",
            tone_class(tone_of_summary(summary)), summary_outcome(summary), side, summary->run.name,
            phrase_run(&summary->run).text, summary->headline, validity);
    document_item(d, "%s: %s, %s. %s. %s.", side, summary->run.name, phrase_run(&summary->run).text,
                  validity, summary->headline);
}

static void add_curves(document *d, const comparison_view *view)
{
    const comparison *c = view->changes;
    if (d->style.format != FORMAT_HTML || !view->curves[0] || !view->curves[0]->count ||
        !view->curves[1]->count)
        return;
    const summary_finding *lead = view->charted;
    document_markup(d, "<section class=\"card\" id=\"chart\">");
    page_series_title(d, lead->id);
    chart_add(d, &(chart){ .run = &c->after->run,
                           .name = lead->id,
                           .kind = axis_kind_of(lead->unit),
                           .readings = view->curves[1],
                           .label = phrase_run(&c->after->run).text,
                           .earlier = view->curves[0],
                           .earlier_label = phrase_run(&c->before->run).text });
    document_markup(d, "</section>\n");
}

static void add_stories(document *d, const comparison_view *view)
{
    size_t count = 0;
    int64_t before_id = view->changes->before->run.id, after_id = view->changes->after->run.id;
    PL_EACH (life, view->leaks->all) {
        PL_AUTO char *story = leak_story(life, after_id), *name = leak_name(life->finding);
        if (story && leak_life_is_culprit(life) &&
            (!life->fixed || life->fixed->run.id > before_id)) {
            if (!count++)
                document_heading(d, "Over the nights");
            document_item(d, "%s: %s.", name, story);
        }
    }
}

static char *as_document(const comparison_view *view, const char *summary_line, report_style style)
{
    const comparison *c = view->changes;
    const char *title = view->title ? view->title : summary_line;
    document d = { .style = style };
    frame_open(&d, title);
    frame_title(&d, title);
    if (view->title)
        document_line(&d, TONE_PLAIN, "%s.", summary_line);
    bool is_page = style.format == FORMAT_HTML;
    if (is_page)
        document_markup(&d, "<div class=\"sides\">");
    add_side(&d, "Before", c->before);
    add_side(&d, "After", c->after);
    if (is_page)
        document_markup(&d, "</div>\n");
    add_curves(&d, view);
    document_add_columns(&d, "Change|What|>Before|>After|~>By");
    PL_EACH (one, c->changes) {
        PL_AUTO char *name = row_name(one);
        double by = 100 * (ratio(c, one) - 1);
        tone t = is_worse(one->kind) ? TONE_BAD : is_better(one->kind) ? TONE_GOOD : TONE_UNSURE;
        document_add_cell(&d, t, change_name(one->kind));
        document_add_cell(&d, TONE_PLAIN, name);
        document_add_cell(&d, TONE_PLAIN, state(c, c->before, one->before).text);
        document_add_cell(&d, TONE_PLAIN, state(c, c->after, one->after).text);
        document_add_cell(&d, TONE_PLAIN, phrase_change(round(by), PL_UNIT_PERCENT).text);
    }
    document_end_table(&d);
    if (view->leaks)
        add_stories(&d, view);
    return frame_close(&d, true);
}

char *comparison_render(const comparison_view *view, report_style style)
{
    const comparison *c = view->changes;
    PL_AUTO char *summary_line = headline(c);
    char *text = style.format == FORMAT_JSON    ? as_json(c, summary_line)
                 : style.format == FORMAT_JUNIT ? as_junit(c, summary_line)
                                                : as_document(view, summary_line, style);
    return text;
}
