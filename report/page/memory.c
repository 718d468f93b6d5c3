/* The night's chart, and where the memory went. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "report/page/chart.h"
#include "report/page/parts.h"
#include "store/model/text.h"

enum { OTHER_CHARTS = 8, OPEN_ROWS = 20, FOLDED_ROWS = 600 };

#define LEDGER "ledger/"

static const struct {
    const char *series, *meaning;
} ledger_parts[] = {
    { LEDGER "static", "Static data" },        { LEDGER "stacks", "Thread stacks" },
    { LEDGER "mmap", "Direct mappings" },      { LEDGER "malloc", "Live malloc blocks" },
    { LEDGER "slack", "malloc's free space" }, { LEDGER "unexplained", "Unexplained" },
};

static void add_series_chart(document *d, const findings *found, const series_finding *f)
{
    if (*f->trend.reason)
        document_line(d, TONE_QUIET, "%s", f->trend.reason);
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

void page_add_lead_chart(document *d, const findings *found)
{
    if (!found->lead || !found->lead->chart.count)
        return;
    document_markup(d, "<section class=\"card\" id=\"chart\">");
    page_element(d, "h3", "", found->lead->series->name);
    add_series_chart(d, found, found->lead);
    document_markup(d, "</section>\n");
}

static double value_from(const pl_readings *readings, double time_s)
{
    PL_EACH (reading, *readings)
        if (reading->time_s >= time_s)
            return reading->value;
    return NAN;
}

static void add_ledger(document *d, const findings *found)
{
    chart_layer layers[PL_COUNT(ledger_parts)];
    size_t count = 0;
    document_add_columns(d, "Part|>Last|>Since warm-up");
    for (size_t i = 0; i < PL_COUNT(ledger_parts); i++) {
        const series_finding *f = findings_series(found, ledger_parts[i].series);
        if (!f || f->chart.count < 2)
            continue;
        pl_buffer name = { 0 };
        pl_buffer_printf(&name, "<i class=\"key layer\" style=\"color:var(--layer%zu)\"></i>",
                         count);
        document_escape(d, &name, ledger_parts[i].meaning);
        document_add_markup_cell(d, &name);
        document_add_cell(d, TONE_PLAIN, pl_bytes(f->last).text);
        document_add_cell(
            d, TONE_PLAIN,
            phrase_change(f->last - value_from(&f->chart, found->warm_up_s), PL_UNIT_BYTES).text);
        layers[count++] = (chart_layer){ f->series->name + strlen(LEDGER), &f->chart };
    }
    if (count) {
        document_markup(d, "<section class=\"card\" id=\"ledger\"><h3>What makes up"
                           " process/private</h3><div class=\"beside\">");
        chart_add(d, &(chart){ .run = &found->recording->run,
                               .name = "the parts of private memory",
                               .size = "medium",
                               .layers = layers,
                               .layer_count = count });
    }
    document_end_table(d);
    if (count)
        document_markup(d, "</div></section>\n");
}

static void add_folded(document *d, const findings *found, series_ranking rows, const char *what)
{
    if (!rows.count)
        return;
    document_markup(d, "<details class=\"fold\"><summary>%s %s</summary>",
                    pl_count(rows.count).text, what);
    size_t left_out = rows.count - MIN(rows.count, FOLDED_ROWS);
    rows.count -= left_out;
    section_series_table(d, found, &rows);
    if (left_out)
        document_line(d, TONE_QUIET, "And %s more, in the JSON report.", pl_count(left_out).text);
    document_markup(d, "</details>\n");
}

static bool is_breakdown(const series_finding *f)
{
    return pl_starts_with(f->series->name, "library/") ||
           pl_starts_with(f->series->name, "executable/");
}

static bool is_worth_a_row(const findings *found, const series_finding *f)
{
    if (f->series->decides || f->over_budget)
        return ranking_is_notable(found, f) || ranking_is_total(f);
    return f->trend.verdict == PL_LEAK &&
           (is_breakdown(f) || pl_starts_with(f->series->name, "gauge/"));
}

static void add_other_charts(document *d, const findings *found, const series_ranking *rows)
{
    size_t count = 0;
    PL_EACH (row, *rows) {
        const series_finding *f = *row;
        if (f == found->lead || f->chart.count < 2 || !f->series->decides ||
            count++ >= OTHER_CHARTS)
            continue;
        document_markup(d, "<details class=\"fold\"><summary>Chart of ");
        document_text(d, f->series->name);
        document_markup(d, "</summary><div class=\"card\">");
        add_series_chart(d, found, f);
        document_markup(d, "</div></details>\n");
    }
}

static void add_heap_counters(document *d, const pl_profile *profile)
{
    if (!profile->heaps.count)
        return;
    document_markup(d, "<details class=\"fold\"><summary>Each heap's counters</summary>");
    document_add_columns(d, "Heap|>Live|>Blocks|>Peak|~>Allocations|~>Frees|>Unmatched frees|"
                            ">Late frees");
    for (size_t i = 0; i < profile->heaps.count && i < FOLDED_ROWS; i++) {
        const pl_heap *heap = &profile->heaps.items[i];
        document_add_cell(d, TONE_PLAIN, heap->name);
        document_add_cell(d, TONE_PLAIN, pl_bytes(heap->bytes).text);
        document_add_cell(d, TONE_PLAIN, pl_count(heap->blocks).text);
        document_add_cell(d, TONE_PLAIN, pl_bytes(heap->peak_bytes).text);
        document_add_cell(d, TONE_PLAIN, pl_count(heap->allocations).text);
        document_add_cell(d, TONE_PLAIN, pl_count(heap->frees).text);
        document_add_cell(d, TONE_UNSURE,
                          heap->unmatched_frees ? pl_count(heap->unmatched_frees).text : "");
        document_add_cell(d, TONE_UNSURE, heap->late_frees ? pl_count(heap->late_frees).text : "");
    }
    document_end_table(d);
    document_markup(d, "</details>\n");
}

void page_add_memory(document *d, const findings *found)
{
    if (found->series.count < 2 && found->lead && found->lead->chart.count)
        return;
    series_ranking ranking = ranking_of_series(found), open = { 0 }, rest = { 0 }, level = { 0 };
    PL_EACH (row, ranking) {
        if (pl_starts_with((*row)->series->name, LEDGER) && !(*row)->over_budget)
            continue;
        if (open.count < OPEN_ROWS &&
            (ranking.count <= OTHER_CHARTS || is_worth_a_row(found, *row)))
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
    add_heap_counters(d, &found->recording->profile);
    PL_CLEAR(level);
    PL_CLEAR(rest);
    PL_CLEAR(open);
    PL_CLEAR(ranking);
}
