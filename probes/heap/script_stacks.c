/* The call stacks of scripts, which are numbered among the probe's own. */
#include <string.h>

#include "probes/heap/heap_probe_internal.h"

static uint32_t location_of(catalog *known, const pl_frame *frame)
{
    PL_AUTO char *text =
        pl_format("%u\n%s\n%s", frame->line, frame->function ? frame->function : "",
                  frame->file ? frame->file : "");
    uint32_t number = pl_index_add(&known->location_index, text, strlen(text) + 1);
    if (number == known->locations.count) {
        PL_PUSH(known->script_frames, (pl_frame){ pl_strdup(frame->function),
                                                  pl_strdup(frame->file), frame->line, false });
        PL_PUSH(known->locations, (heap_frame){ PL_NONE, known->script_frames.count });
    }
    return number;
}

uint32_t heap_probe_add_script_stack(heap_probe *probe, const char *series, const char *type,
                                     const pl_frame *frames, size_t depth)
{
    catalog *known = &probe->known;
    uint32_t locations[HEAP_MAX_FRAMES] = { 0 };
    depth = known->script_frames.count < WIRE_MAX_LOCATIONS ? PL_MIN(depth, HEAP_MAX_FRAMES) : 0;
    for (size_t i = 0; i < depth; i++)
        locations[i] = location_of(known, &frames[i]);
    uint32_t stack =
        catalog_add_stack(known, name_list_add(&known->heaps, series, SIZE_MAX), locations, depth);
    if (type)
        catalog_set_type(known, stack, type);
    return stack;
}

const pl_frame *heap_probe_script_frame(const heap_probe *probe, heap_frame frame)
{
    return frame.module == PL_NONE && frame.offset
               ? &probe->known.script_frames.items[frame.offset - 1]
               : NULL;
}

void heap_probe_set_script_usage(heap_probe *probe, heap_usages *usages)
{
    free(probe->script_usage.items);
    probe->script_usage = *usages;
    *usages = (heap_usages){ 0 };
}
