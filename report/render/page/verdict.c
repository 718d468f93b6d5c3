/* The top of the page: whether the test was valid, what it found, and the figures that count. */
#include <math.h>

#include "report/render/page/frame.h"
#include "report/render/page/parts.h"
#include "report/render/sections/session_entries.h"
#include "report/text/holding.h"
#include "report/text/wording.h"

static void add_figure(document *d, const char *name, phrase value, const char *remark)
{
    if (*value.text)
        document_markup(d, "<div><dt>%s</dt><dd>%s<small>%s</small></dd></div>", name, value.text,
                        remark);
}

static phrase interval(const trend_result *trend, double scale, pl_unit unit)
{
    return phrase_interval(scale * trend->rate_low, scale * trend->rate_high, unit);
}

/* Beside the culprit's line stands the culprit's own rate. */
static void add_growth(document *d, const findings *found, const series_finding *lead)
{
    const pl_run *run = &found->recording->run;
    const trend_result *trend = found->culprit ? &found->culprit->trend : &lead->trend;
    pl_unit unit = found->culprit ? found->culprit->unit : lead->series->unit;
    if (!run->step_name)
        add_figure(
            d, found->levels.levels.count > 1 ? "Per cycle, over all levels" : "Growth per cycle",
            phrase_change(trend->rate_per_cycle, unit),
            interval(trend, trend->rate_per_cycle / trend->rate_per_hour, unit).text);
    add_figure(d, phrase_of("Growth per %s", wording_period(run)).text,
               phrase_change(wording_per_period(run, trend->rate_per_hour), unit),
               interval(trend, wording_per_period(run, 1), unit).text);
}

static void add_culprit(document *d, const suspect *s)
{
    if (!s || !s->frames.count)
        return;
    PL_AUTO char *source = wording_source(&s->frames.items[s->headline_frame].source);
    if (*source)
        document_markup(
            d,
            "<div class=\"site\"><dt>Allocated at</dt><dd>%s<small><a href=\"#suspects\">See the "
            "stack</a></small></dd></div>",
            source);
}

static void add_figures(document *d, const findings *found)
{
    const pl_run *run = &found->recording->run;
    const series_finding *lead = found->lead;
    const trend_result *trend = &lead->trend;
    pl_unit unit = lead->series->unit;
    document_markup(d, "<dl class=\"figures\">");
    add_culprit(d, found->culprit);
    if (trend->verdict != PL_BOUNDED)
        add_growth(d, found, lead);
    add_figure(d, "Ceiling", phrase_amount(found->valid ? trend->ceiling : NAN, unit),
               trend->ceiling_at_s > 0.02 * run->duration_s
                   ? phrase_of("from %s on", phrase_moment(run, trend->ceiling_at_s).text).text
                   : "");
    phrase start = phrase_of("from %s", pl_amount(lead->first, unit).text);
    phrase peak = phrase_of("peak %s", pl_amount(lead->peak, unit).text);
    add_figure(d, "Last reading", phrase_amount(lead->last, unit),
               lead->peak > 1.1 * lead->last ? peak.text : start.text);
    const run_sensitivity *hidden = &found->sensitivity;
    bool in_cycles = isfinite(hidden->rate_per_cycle) && !run->step_name;
    add_figure(d, "A leak could hide below",
               phrase_amount(in_cycles ? hidden->rate_per_cycle
                                       : wording_per_period(run, hidden->rate_per_hour),
                             PL_UNIT_BYTES),
               phrase_of("per %s", in_cycles ? "cycle" : wording_period(run)).text);
    document_markup(d, "</dl>\n");
}

/* The headline has room for one. */
static void add_several_leaks(document *d, const findings *found)
{
    enum { MOST_LISTED = 4 };
    size_t count = 0, listed = 0;
    PL_EACH (s, found->suspects)
        count += suspect_is_blamed(s);
    if (count < 2)
        return;
    document_add_columns(d, "Leaks in|Its blocks are|>Rate");
    PL_EACH (s, found->suspects) {
        if (!suspect_is_blamed(s) || listed++ >= MOST_LISTED)
            continue;
        PL_AUTO char *place = wording_suspect_place(s), *holder = wording_holder(s);
        bool lost = s->marks.lost_bytes > s->marks.bytes / 2;
        document_add_cell(d, TONE_STRONG, place);
        document_add_cell(d, TONE_PLAIN,
                          holder ? holder
                          : lost ? "lost: no variable leads to them"
                                 : "");
        document_add_cell(d, TONE_PLAIN, phrase_suspect_figure(found, s).text);
    }
    document_end_table(d);
    section_remainder(d, count, MOST_LISTED, "more leak");
}

void page_add_verdict(document *d, const run_report *r)
{
    const findings *found = &r->found;
    const pl_run *run = &r->summary.run;
    PL_AUTO char *title = section_title(run), *origin = section_origin(run);
    PL_AUTO char *validity = wording_validity(run, found->valid);
    PL_AUTO char *novelty = section_news(r);
    document_markup(d,
                    "<header class=\"masthead\"><span class=\"strong\">%s</span>"
                    "<span class=\"quiet\">%s</span></header>\n",
                    title, origin);
    document_markup(d,
                    "<section class=\"card verdict %s\"><p class=\"validity\">"
                    "<span class=\"badge\">%s</span><span class=\"%s\">%s</span>",
                    tone_class(tone_of_summary(&r->summary)), summary_outcome(&r->summary),
                    found->valid ? "quiet" : "strong", validity);
    if (!found->valid && run->last_output && *run->last_output)
        document_markup(d, " <a href=\"#output\">Its last output</a>");
    document_markup(d, "</p>\n");
    frame_title(d, r->summary.headline);
    if (novelty)
        document_line(d, TONE_PLAIN, "%s.", novelty);
    section_clues(d, found);
    if (found->lead && found->lead->samples)
        add_figures(d, found);
    add_several_leaks(d, found);
    document_markup(d, "</section>\n");
}
