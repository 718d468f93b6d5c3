/* The night's chart, and where the memory went. */

#include <math.h>

#include "report/render/document/html.h"
#include "report/render/page/chart.h"
#include "report/render/page/parts.h"
#include "report/text/rss_breakdown.h"
#include "store/base/text.h"

enum { OTHER_CHARTS = 8, OPEN_ROWS = 20, FOLDED_ROWS = 600 };

static void add_series_chart(document *d, const findings *found, const series_finding *f)
{
    if (f->trend.rule)
        document_line(d, TONE_QUIET, "%s", explain_series(found, f).text);
    chart_add(d, &(chart){ .run = &found->recording->run,
                           .name = f->series->name,
                           .kind = axis_kind_of(f->series->unit),
                           .readings = &f->chart,
                           .trend = &f->trend,
                           .tone = tone_of_series(f),
                           .warm_up_s = f->trend.warm_up_s,
                           .limit = f->limit,
                           .limit_name = f->limit_name,
                           .marks_from = found->recording });
}

/* For the script: the start, end, number and level of each cycle in which a charted reading lies.
 */
static void add_cycle_table(document *d, const pl_recording *recording, const pl_readings *charted)
{
    const pl_reading *at = charted->items, *end = at + charted->count;
    document_markup(d, "<div hidden data-cycles=\"");
    PL_EACH (cycle, recording->cycles) {
        while (at < end && at->cycle < cycle->number)
            at++;
        double end_s = NAN; /* a cycle's own reading is taken just after it */
        for (; at < end && at->cycle == cycle->number; at++)
            end_s = fmax(cycle->end_s, at->time_s);
        if (!isnan(end_s))
            document_markup(d, "%.7g %.7g %d %d ", cycle->start_s, end_s, cycle->number,
                            cycle->level == PL_NONE ? -1 : (int)cycle->level);
    }
    document_markup(d, "\">");
    PL_EACH (level, recording->levels)
        document_markup(d, "<i>%s</i>", *level);
    document_markup(d, "</div>\n");
}

/* A run over budget leads with the series that broke it. */
static const series_finding *series_to_chart(const findings *found)
{
    PL_EACH (series, found->series)
        if (series->over_budget && !(found->lead && found->lead->over_budget))
            return series;
    return found->lead;
}

void page_add_lead_chart(document *d, const findings *found)
{
    const series_finding *shown = series_to_chart(found);
    if (!shown || !shown->chart.count)
        return;
    document_markup(d, "<section class=\"card\" id=\"%s\">", page_id(found, "chart").text);
    page_series_title(d, shown->series->name);
    add_series_chart(d, found, shown);
    add_cycle_table(d, found->recording, &shown->chart);
    document_markup(d, "</section>\n");
}

static void add_ledger(document *d, const findings *found)
{
    rss_breakdown parts = rss_breakdown_of(found);
    if (!parts.count)
        return;
    chart_layer layers[RSS_PARTS];
    document_add_columns(d, "Part|>Last|>Since warm-up");
    for (size_t i = 0; i < parts.count; i++) {
        const rss_part *part = &parts.items[i];
        pl_buffer name = { 0 };
        html_add(&name, "<i class=\"key layer\" style=\"color:var(--layer%zu)\"></i>%s", i,
                 part->meaning);
        document_add_markup_cell(d, &name);
        document_add_cell(d, TONE_PLAIN, pl_bytes(part->finding->last).text);
        document_add_cell(d, TONE_PLAIN, phrase_change(part->growth, PL_UNIT_BYTES).text);
        layers[i] = (chart_layer){ part->meaning, &part->finding->chart };
    }
    document_markup(d, "<section class=\"card\"><h3>What makes up"
                       " private memory</h3><div class=\"beside\">");
    chart_add(d, &(chart){ .run = &found->recording->run,
                           .name = "the parts of private memory",
                           .size = "medium",
                           .layers = layers,
                           .layer_count = parts.count });
    document_end_table(d);
    document_markup(d, "</div></section>\n");
}

static void add_folded(document *d, const findings *found, series_ranking rows, const char *what)
{
    if (!rows.count)
        return;
    document_markup(d, "<details class=\"fold\"><summary>%s %s</summary>",
                    pl_count(rows.count).text, what);
    size_t left_out = rows.count - PL_MIN(rows.count, FOLDED_ROWS);
    rows.count -= left_out;
    section_series_table(d, found, &rows);
    if (left_out)
        document_line(d, TONE_QUIET, "And %s more, in the JSON report.", pl_count(left_out).text);
    document_markup(d, "</details>\n");
}

static bool is_worth_a_row(const findings *found, const series_finding *f)
{
    if (f->series->decides || f->over_budget)
        return ranking_is_notable(found, f) || ranking_is_total(f);
    return f->trend.verdict == PL_LEAK &&
           (f->kind == PL_SERIES_BREAKDOWN || f->kind == PL_SERIES_GAUGE);
}

static void add_other_charts(document *d, const findings *found, const series_ranking *rows)
{
    size_t count = 0;
    PL_EACH (row, *rows) {
        const series_finding *f = *row;
        if (f == series_to_chart(found) || f->chart.count < 2 || !f->series->decides ||
            count++ >= OTHER_CHARTS)
            continue;
        document_markup(
            d, "<details class=\"fold\"><summary>Chart of %s</summary><div class=\"card\">",
            f->series->name);
        add_series_chart(d, found, f);
        document_markup(d, "</div></details>\n");
    }
}

static void add_heap_counters(document *d, const pl_profile *profile)
{
    if (!profile->heaps.count)
        return;
    document_markup(d, "<details class=\"fold\"%s><summary>Each heap's counters</summary>",
                    section_has_custom_heaps(profile) ? " open" : "");
    section_heaps(d, profile, false, FOLDED_ROWS);
    document_markup(d, "</details>\n");
}

static void add_largest_stacks(document *d, const largest_stacks *largest)
{
    if (largest->series || !largest->count)
        return;
    document_markup(d, "<details class=\"fold\"><summary>The largest stacks at the end</summary>");
    section_largest_stacks(d, largest, LARGEST_STACKS_MOST);
    document_markup(d, "</details>\n");
}

void page_add_memory(document *d, const findings *found, const largest_stacks *largest)
{
    if (found->series.count < 2 && found->lead && found->lead->chart.count && !largest->count)
        return;
    PL_AUTO series_ranking ranking = ranking_of_series(found), open = { 0 }, rest = { 0 },
                           level = { 0 };
    PL_EACH (row, ranking) {
        if ((*row)->kind >= PL_SERIES_RESIDENT_STATIC && !(*row)->over_budget)
            continue;
        if (open.count < OPEN_ROWS && (ranking_shows_all(found) || is_worth_a_row(found, *row)))
            PL_PUSH(open, *row);
        else if ((*row)->trend.verdict == PL_BOUNDED)
            PL_PUSH(level, *row);
        else
            PL_PUSH(rest, *row);
    }
    if (ranking.count)
        document_heading(d, "Where the memory went");
    add_ledger(d, found);
    section_series_table(d, found, &open);
    add_other_charts(d, found, &open);
    add_folded(d, found, rest, "more that grew or are undecided");
    add_folded(d, found, level, "more that stayed level");
    add_largest_stacks(d, largest);
    add_heap_counters(d, &found->recording->profile);
}
