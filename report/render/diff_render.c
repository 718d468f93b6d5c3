#include "report/render/diff_render.h"

#include <math.h>

#include "report/render/document/document.h"
#include "report/render/formats/json_values.h"
#include "report/render/page/frame.h"
#include "report/text/wording.h"
#include "store/model/frames.h"

enum { STACKS_SHOWN = 20, CALLERS_SHOWN = 2 };

static json_t *json_of_snapshot(const pl_recording *recording, uint32_t position)
{
    const pl_snapshot *snapshot = &recording->profile.snapshots.items[position];
    json_t *o = json_object();
    json_put(o, "number", json_integer(position + 1));
    json_put(o, "time_s", json_of_timed(&recording->run, snapshot->time_s));
    json_put(o, "cycle",
             json_of_number(snapshot->cycle == PL_NO_CYCLE ? NAN : (double)snapshot->cycle));
    json_put(o, "label", json_of_text(snapshot->label));
    return o;
}

static json_t *json_of_line(const pl_profile *profile, const diff_line *line)
{
    json_t *o = json_object();
    json_put(o, line->stack == DIFF_NO_STACK ? "name" : "heap", json_of_text(line->heap));
    json_put(o, "bytes", json_integer(line->after.bytes - line->before.bytes));
    json_put(o, "blocks", json_integer(line->after.blocks - line->before.blocks));
    json_put(o, "bytes_before", json_integer(line->before.bytes));
    json_put(o, "bytes_after", json_integer(line->after.bytes));
    json_put(o, "blocks_before", json_integer(line->before.blocks));
    json_put(o, "blocks_after", json_integer(line->after.blocks));
    if (line->stack == DIFF_NO_STACK)
        return o;
    const pl_stack *stack = &profile->stacks.items[line->stack];
    PL_AUTO pl_shown_frames frames = { 0 };
    pl_stack_frames(profile, stack, &frames);
    json_put(o, "id", json_of_text(suspect_id(stack, &frames).text));
    json_t *list = json_array();
    PL_EACH (frame, frames)
        json_array_append_new(list, json_of_frame(frame));
    json_put(o, "frames", list);
    return o;
}

static json_t *json_of_lines(const pl_profile *profile, const diff_lines *lines, size_t most)
{
    json_t *list = json_array();
    for (size_t i = 0; i < lines->count && (!most || i < most); i++)
        json_array_append_new(list, json_of_line(profile, &lines->items[i]));
    return list;
}

static json_t *json_about(const pl_run *run)
{
    json_t *o = json_object();
    json_put(o, "schema", json_integer(JSON_SCHEMA_VERSION));
    json_put(o, "run", json_of_run(run));
    return o;
}

static char *render_json(const snapshot_diff *diff)
{
    const pl_profile *profile = &diff->recording->profile;
    json_t *o = json_about(&diff->recording->run);
    json_put(o, "baseline", json_of_snapshot(diff->recording, diff->before));
    json_put(o, "snapshot", json_of_snapshot(diff->recording, diff->after));
    json_put(o, "heaps", json_of_lines(profile, &diff->heaps, 0));
    json_put(o, "stacks", json_of_lines(profile, &diff->stacks, diff->most_shown));
    return json_finish(o);
}

/* Takes over the text. */
static void add_owned_cell(document *d, tone t, char *text)
{
    document_add_cell(d, t, text);
    free(text);
}

static void add_change(document *d, const diff_line *line)
{
    double bytes = (double)(line->after.bytes - line->before.bytes);
    double blocks = line->before.blocks || line->after.blocks
                        ? (double)(line->after.blocks - line->before.blocks)
                        : NAN;
    document_add_cell(d, bytes > 0 ? TONE_STRONG : TONE_QUIET,
                      phrase_change(bytes, pl_heap_unit(line->heap)).text);
    document_add_cell(d, TONE_PLAIN, phrase_change(blocks, PL_UNIT_COUNT).text);
}

static void add_heaps(document *d, const snapshot_diff *diff)
{
    document_heading(d, "Heaps");
    document_add_columns(d, "Heap|>Before|>After|>Change|>Blocks");
    PL_EACH (line, diff->heaps) {
        document_add_cell(d, TONE_PLAIN, line->heap);
        document_add_cell(d, TONE_PLAIN,
                          pl_amount((double)line->before.bytes, pl_heap_unit(line->heap)).text);
        document_add_cell(d, TONE_PLAIN,
                          pl_amount((double)line->after.bytes, pl_heap_unit(line->heap)).text);
        add_change(d, line);
    }
    document_end_table(d);
}

static void add_origin(document *d, const pl_profile *profile, const pl_stack *stack)
{
    PL_AUTO pl_shown_frames frames = { 0 };
    pl_stack_frames(profile, stack, &frames);
    size_t headline = suspect_headline(&frames);
    pl_buffer callers = { 0 };
    for (size_t i = headline + 1; i < frames.count && i <= headline + CALLERS_SHOWN; i++) {
        PL_AUTO char *name = pl_frame_name(&frames.items[i]);
        pl_buffer_printf(&callers, "%s%s", callers.size ? " < " : "", name);
    }
    const pl_shown_frame *frame = frames.count ? &frames.items[headline] : NULL;
    document_add_cell(d, TONE_PLAIN, stack->label ? stack->label : "");
    add_owned_cell(d, TONE_STRONG,
                   frame ? pl_frame_name(frame)
                         : pl_strdup(stack->type ? stack->type : "(no stack)"));
    add_owned_cell(d, TONE_PLAIN, frame ? wording_source(&frame->source) : pl_strdup(""));
    add_owned_cell(d, TONE_QUIET, pl_buffer_take(&callers));
}

static void add_stacks(document *d, const snapshot_diff *diff)
{
    const pl_profile *profile = &diff->recording->profile;
    size_t most = diff->most_shown ? diff->most_shown : STACKS_SHOWN;
    document_heading(d, "Call stacks");
    if (!diff->stacks.count)
        return document_line(d, TONE_PLAIN, "None changed.");
    document_add_columns(d, ">Change|>Blocks|~>After|Heap|Id|Function|Source|~Called from");
    int64_t others = 0;
    PL_EACH (line, diff->stacks) {
        if (line >= diff->stacks.items + most) {
            if (pl_heap_unit(line->heap) == PL_UNIT_BYTES)
                others += line->after.bytes - line->before.bytes;
            continue;
        }
        add_change(d, line);
        document_add_cell(d, TONE_PLAIN,
                          pl_amount((double)line->after.bytes, pl_heap_unit(line->heap)).text);
        document_add_cell(d, TONE_PLAIN, line->heap);
        add_origin(d, profile, &profile->stacks.items[line->stack]);
    }
    document_end_table(d);
    if (diff->stacks.count > most)
        document_line(d, TONE_QUIET, "%s more changed by %s in all; --top shows them.",
                      pl_count((double)(diff->stacks.count - most)).text,
                      phrase_change((double)others, PL_UNIT_BYTES).text);
}

static char *describe_snapshot(const pl_recording *recording, uint32_t position)
{
    const pl_snapshot *snapshot = &recording->profile.snapshots.items[position];
    pl_buffer text = { 0 };
    pl_buffer_printf(&text, "snapshot %u (", position + 1);
    if (snapshot->label)
        pl_buffer_printf(&text, "%s, ", snapshot->label);
    if (snapshot->cycle != PL_NO_CYCLE)
        pl_buffer_printf(&text, "cycle %d, ", snapshot->cycle);
    pl_buffer_printf(&text, "at %s)", phrase_span(&recording->run, snapshot->time_s).text);
    return pl_buffer_take(&text);
}

char *diff_render(const snapshot_diff *diff, report_style style)
{
    if (style.format == FORMAT_JSON)
        return render_json(diff);
    const pl_run *run = &diff->recording->run;
    document d = { .style = style };
    frame_open(&d, run->name);
    PL_AUTO char *before = describe_snapshot(diff->recording, diff->before);
    PL_AUTO char *after = describe_snapshot(diff->recording, diff->after);
    document_line(&d, TONE_STRONG, "Run %lld, %s: from %s to %s", (long long)run->id, run->name,
                  before, after);
    add_heaps(&d, diff);
    add_stacks(&d, diff);
    return frame_close(&d, false);
}

char *diff_render_snapshots(const pl_recording *recording, report_style style)
{
    const pl_profile *profile = &recording->profile;
    if (style.format == FORMAT_JSON) {
        json_t *o = json_about(&recording->run), *list = json_array();
        for (uint32_t i = 0; i < profile->snapshots.count; i++)
            json_array_append_new(list, json_of_snapshot(recording, i));
        json_put(o, "snapshots", list);
        return json_finish(o);
    }
    document d = { .style = style };
    frame_open(&d, recording->run.name);
    document_add_columns(&d, ">Snapshot|>At|>Cycle|Label");
    PL_EACH (s, profile->snapshots) {
        add_owned_cell(&d, TONE_PLAIN, pl_format("%td", s - profile->snapshots.items + 1));
        document_add_cell(&d, TONE_PLAIN, phrase_span(&recording->run, s->time_s).text);
        document_add_cell(&d, TONE_PLAIN, s->cycle == PL_NO_CYCLE ? "" : pl_count(s->cycle).text);
        document_add_cell(&d, TONE_STRONG, s->label ? s->label : "");
    }
    document_end_table(&d);
    return frame_close(&d, false);
}
