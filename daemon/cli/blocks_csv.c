#include "daemon/cli/blocks_csv.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/render/document/escape.h"
#include "store/model/frames.h"

typedef struct {
    const pl_profile *profile;
    FILE *out;
    int64_t *written; /* beside the profile's heaps */
    pl_buffer row;
    pl_shown_frames frames;
} exporter;

static const pl_heap *find_heap(const pl_profile *profile, const char *name)
{
    PL_EACH (heap, profile->heaps)
        if (!strcmp(heap->name, name))
            return heap;
    return NULL;
}

static void add_cell(pl_buffer *row, const char *text)
{
    pl_buffer_add_text(row, ",");
    if (text)
        escape_csv(row, text);
}

static void add_origin(exporter *e, uint32_t stack)
{
    e->frames.count = 0;
    if (stack < e->profile->stacks.count)
        pl_stack_frames(e->profile, &e->profile->stacks.items[stack], &e->frames);
    if (!e->frames.count)
        return pl_buffer_add_text(&e->row, ",,,,");
    const pl_shown_frame *frame = &e->frames.items[suspect_headline(&e->frames)];
    PL_AUTO char *name = pl_frame_name(frame);
    pl_buffer_printf(&e->row, ",%" PRIu32, stack);
    add_cell(&e->row, name);
    add_cell(&e->row, frame->source.file);
    pl_buffer_printf(&e->row, ",%.0" PRIu32, frame->source.line);
}

static void export_block(void *context, const pl_block *block)
{
    exporter *e = context;
    const pl_profile *profile = e->profile;
    pl_epoch epoch = { .from_s = NAN };
    if (block->epoch < profile->epochs.count)
        epoch = profile->epochs.items[block->epoch];
    e->row.size = 0;
    escape_csv(&e->row, block->heap);
    pl_buffer_printf(&e->row, ",0x%" PRIx64 ",%" PRIu64 ",%" PRIu64 ",", block->address,
                     block->size, block->unfreed_size);
    if (strcmp(block->heap, "malloc") != 0)
        pl_buffer_printf(&e->row, "%" PRIu64, block->metadata);
    pl_buffer_add_text(&e->row, ",");
    double time_s = isnan(block->time_s) ? epoch.from_s : block->time_s;
    if (!isnan(time_s))
        pl_buffer_printf(&e->row, "%.3f", time_s);
    pl_buffer_printf(&e->row, ",%.0" PRId32 ",%" PRId32, block->thread, block->pid);
    add_cell(&e->row, epoch.level);
    add_cell(&e->row, epoch.phase);
    add_origin(e, block->stack);
    fprintf(e->out, "%s\n", e->row.bytes);
    const pl_heap *heap = find_heap(profile, block->heap);
    if (heap)
        e->written[heap - profile->heaps.items]++;
}

static void print_omissions(const exporter *e, const char *wanted)
{
    PL_EACH (heap, e->profile->heaps) {
        int64_t written = e->written[heap - e->profile->heaps.items];
        if ((wanted && strcmp(wanted, heap->name) != 0) || written >= heap->blocks)
            continue;
        PL_AUTO pl_buffer name = { 0 };
        escape_line(&name, heap->name);
        fprintf(stderr, "plateau: %s of the %s blocks of heap %s are listed\n",
                pl_count((double)written).text, pl_count((double)heap->blocks).text, name.bytes);
    }
}

bool blocks_csv_write(store *s, const pl_recording *recording, const char *heap, FILE *out,
                      pl_error *err)
{
    const pl_profile *profile = &recording->profile;
    const pl_run *run = &recording->run;
    if (!profile->heaps.count)
        return pl_fail(err, "run %" PRId64 " has no blocks: that takes --probe stacks", run->id);
    if (run->end == PL_END_RUNNING || run->end == PL_END_INTERRUPTED)
        return pl_fail(err, "run %" PRId64 " is %s, and blocks are listed only at a run's end",
                       run->id, pl_end_name(run->end));
    if (heap && !find_heap(profile, heap))
        return pl_fail(err, "run %" PRId64 " has no heap named %s", run->id, heap);
    exporter e = { .profile = profile, .out = out };
    e.written = pl_alloc(profile->heaps.count, sizeof *e.written);
    fputs("heap,address,size,unfreed_size,metadata,time_s,thread,pid,level,phase,stack,function,"
          "file,line\n",
          out);
    bool ok = store_each_block(s, recording->row, heap, export_block, &e, err);
    if (ok)
        print_omissions(&e, heap);
    free(e.written);
    pl_buffer_clear(&e.row);
    PL_CLEAR(e.frames);
    return ok;
}
