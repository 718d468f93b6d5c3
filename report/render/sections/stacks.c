/* What is said about call stacks. */
#include "report/render/document/escape.h"
#include "report/render/sections/sections.h"
#include "report/text/holding.h"
#include "report/text/largest_stacks.h"
#include "report/text/wording.h"

size_t section_frame_count(const suspect *s)
{
    size_t count = wording_frames_within_main(&s->frames);
    return count > s->headline_frame ? count : s->frames.count;
}

char *section_stack(const suspect *s, size_t most)
{
    pl_buffer out = { 0 };
    size_t count = section_frame_count(s);
    /* When room is short, the allocator's own frames are the first to go. */
    size_t first = count > most ? s->headline_frame : 0, i = first;
    for (; i < count && i - first < most; i++) {
        const pl_shown_frame *frame = &s->frames.items[i];
        PL_AUTO char *function = pl_frame_name(frame), *name = wording_place(function, NULL);
        PL_AUTO char *source = wording_source(&frame->source);
        const char *module = frame->source.function && frame->module ? frame->module : "";
        PL_AUTO char *line =
            pl_format("%s%s%s%s%s%s", name, frame->source.inlined ? " (inlined)" : "",
                      *source ? " at " : "", source, *module ? " in " : "", module);
        escape_line(&out, line);
        pl_buffer_add_text(&out, "\n");
    }
    if (i < count)
        pl_buffer_printf(&out, "and %s\n", phrase_count(count - i, "more caller").text);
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
    pl_buffer_printf(&out, "Holds %s", phrase_suspect_amount(s, (double)s->bytes).text);
    if (s->blocks > 0 && !wording_suspect_noun(s))
        pl_buffer_printf(&out, " in %s",
                         phrase_count(s->blocks, s->type ? "object" : "block").text);
    if (s->heap && !wording_suspect_noun(s))
        pl_buffer_printf(&out, " of %s", phrase_heap(s->heap).text);
    if (s->type)
        pl_buffer_printf(&out, " (%s)", s->type);
    if (s->backing_bytes > 0)
        pl_buffer_printf(&out, ", backed by %s that libraries took",
                         pl_bytes(s->backing_bytes).text);
    if (s->stacks.count > 1)
        pl_buffer_printf(&out, ", from %s", phrase_count(s->stacks.count, "call path").text);
    if (r->found.recording->levels.count > 1)
        add_birthplace(&out, &s->by_level, "level");
    add_birthplace(&out, &s->by_phase, "phase");
    PL_AUTO char *novelty = section_novelty(r, report_summary_of_suspect(r, s));
    pl_buffer_printf(&out, "%s%s.", novelty ? ". " : "", novelty ? novelty : "");
    return pl_buffer_take(&out);
}

void section_holders(document *d, const suspect *s)
{
    PL_AUTO_OF(pl_strings) lines = wording_holders(s);
    PL_EACH (line, lines)
        document_line(d, TONE_PLAIN, "%s.", *line);
    PL_AUTO char *parts = wording_shares(&s->parts, s->unit),
                 *callers = wording_shares(&s->callers, s->unit);
    if (s->parts.count > 1)
        document_line(d, TONE_QUIET, "Made in %s.", parts);
    if (s->callers.count)
        document_line(d, TONE_QUIET, "Called from %s.", callers);
}

void section_largest_stacks(document *d, const largest_stacks *largest, size_t most)
{
    document_add_columns(d, "Function|Source|~Heap|~>Blocks|>Holds");
    for (size_t i = 0; i < largest->count && i < most; i++) {
        const large_stack *one = &largest->items[i];
        PL_AUTO char *function = large_stack_function(one),
                     *place = wording_place(function, one->frame.module);
        PL_AUTO char *source = wording_source(&one->frame.source);
        document_add_cell(d, TONE_PLAIN, place);
        document_add_cell(d, TONE_QUIET, source);
        document_add_cell(d, TONE_PLAIN, one->stack->heap);
        document_add_cell(d, TONE_PLAIN, one->held.blocks ? pl_count(one->held.blocks).text : "");
        document_add_cell(d, TONE_PLAIN, pl_bytes(one->held.bytes).text);
    }
    document_end_table(d);
}

void section_over_budget(document *d, const largest_stacks *largest, size_t most)
{
    if (!largest->series || !largest->count)
        return;
    document_heading(d, "The largest stacks when %s went over its budget",
                     largest->series->series->name);
    section_largest_stacks(d, largest, most);
}
