/* What is said about series and heaps. */
#include <math.h>
#include <string.h>

#include "report/render/sections/sections.h"
#include "report/text/rss_breakdown.h"
#include "report/text/wording.h"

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

bool section_has_custom_heaps(const pl_profile *profile)
{
    PL_EACH (heap, profile->heaps)
        if (heap->custom)
            return true;
    return false;
}

static void add_unless_zero(document *d, int64_t count)
{
    document_add_cell(d, TONE_UNSURE, count ? pl_count(count).text : "");
}

void section_heaps(document *d, const pl_profile *profile, bool only_custom, size_t most)
{
    size_t count = 0;
    document_add_columns(d, "Heap|>Live|>Peak|>Blocks|~>Allocations|~>Frees|>Unmatched frees|"
                            ">Late frees");
    PL_EACH (heap, profile->heaps) {
        if ((only_custom && !heap->custom) || count++ >= most)
            continue;
        document_add_cell(d, TONE_PLAIN, heap->name);
        document_add_cell(d, TONE_PLAIN, pl_bytes(heap->bytes).text);
        document_add_cell(d, TONE_PLAIN, pl_bytes(heap->peak_bytes).text);
        document_add_cell(d, TONE_PLAIN, pl_count(heap->blocks).text);
        document_add_cell(d, TONE_PLAIN, pl_count(heap->allocations).text);
        document_add_cell(d, TONE_PLAIN, pl_count(heap->frees).text);
        add_unless_zero(d, heap->unmatched_frees);
        add_unless_zero(d, heap->late_frees);
    }
    document_end_table(d);
    section_remainder(d, count, most, "more heap");
}

static void add_fastest_part(document *d, const findings *found)
{
    rss_breakdown parts = rss_breakdown_of(found);
    const rss_part *fastest = NULL;
    PL_EACH (part, parts)
        if (part->growth > (fastest ? fastest->growth : 0))
            fastest = part;
    if (fastest)
        document_line(d, TONE_PLAIN, "The part of it that grew most after warm-up: %s, %s.",
                      fastest->meaning, phrase_change(fastest->growth, PL_UNIT_BYTES).text);
}

void section_clues(document *d, const findings *found)
{
    const pl_run *run = &found->recording->run;
    const series_finding *lead = found->lead;
    if (found->verdict != PL_LEAK)
        return;
    if (found->levels.follows != GROWTH_FOLLOWS_UNKNOWN)
        document_line(d, TONE_QUIET, "Growth follows %s.",
                      found->levels.follows == GROWTH_FOLLOWS_TIME ? "time, not cycles"
                                                                   : "cycles, not time");
    if (!lead || !lead->fails_run || run->kind == PL_KIND_JUDGE || found->culprit)
        return;
    bool is_private = lead->kind == PL_SERIES_PRIVATE;
    if (is_private && !lead->growing_part)
        add_fastest_part(d, found);
    if ((is_private || pl_series_heap(lead->series->name)) &&
        !(run->probe && !strcmp(run->probe, "stacks")))
        document_line(d, TONE_PLAIN, "To find the function, %s.",
                      run->kind == PL_KIND_WATCH ? "start the program with plateau run"
                                                 : "run again with --probe stacks");
}
