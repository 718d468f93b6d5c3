#include "store/model/profile.h"

#include <string.h>

#include <inttypes.h>

#include "store/base/text.h"

pl_unit pl_heap_unit(const char *heap)
{
    return !strcmp(heap, "fds") || !strcmp(heap, "handles") ? PL_UNIT_COUNT : PL_UNIT_BYTES;
}

bool pl_profile_has_memory_stacks(const pl_profile *profile)
{
    PL_EACH (stack, profile->stacks)
        if ((stack->locations.count || stack->label) && pl_heap_unit(stack->heap) == PL_UNIT_BYTES)
            return true;
    return false;
}

void pl_stack_set_usage(pl_stack *stack, pl_usage usage)
{
    pl_usage held = stack->usage.count ? PL_LAST(stack->usage) : (pl_usage){ 0 };
    if (held.bytes != usage.bytes || held.blocks != usage.blocks)
        PL_PUSH(stack->usage, usage);
}

pl_usage pl_stack_usage_at(const pl_stack *stack, uint32_t snapshot)
{
    size_t low = PL_PARTITION_POINT(usage, stack->usage, usage->snapshot <= snapshot);
    pl_usage held = low ? stack->usage.items[low - 1] : (pl_usage){ 0 };
    held.snapshot = snapshot;
    return held;
}

void pl_stack_frames(const pl_profile *profile, const pl_stack *stack, pl_shown_frames *frames)
{
    frames->count = 0;
    PL_EACH (position, stack->locations) {
        const pl_location *location = &profile->locations.items[*position];
        pl_shown_frame shown = { .offset = location->offset };
        if (location->module != PL_NONE)
            shown.module = pl_file_name(profile->modules.items[location->module].path);
        if (!location->frames.count)
            PL_PUSH(*frames, shown);
        PL_EACH (frame, location->frames) {
            shown.source = *frame;
            PL_PUSH(*frames, shown);
        }
    }
}

char *pl_frame_name(const pl_shown_frame *frame)
{
    if (frame->source.function)
        return pl_strdup(frame->source.function);
    if (frame->module)
        return pl_format("%s+0x%" PRIx64, frame->module, frame->offset);
    return pl_format("0x%" PRIx64, frame->offset);
}

void pl_module_clear(pl_module *module)
{
    free(module->path);
    free(module->build_id);
    free(module->hint);
}

void pl_location_clear(pl_location *location)
{
    PL_EACH (frame, location->frames) {
        free(frame->function);
        free(frame->file);
    }
    PL_CLEAR(location->frames);
}

static void clear_stack(pl_stack *stack)
{
    free(stack->heap);
    free(stack->type);
    free(stack->label);
    PL_CLEAR(stack->locations);
    PL_CLEAR(stack->usage);
    PL_CLEAR(stack->cohorts);
    PL_CLEAR(stack->shared_with_last);
    pl_marks_clear(&stack->marks);
}

void pl_profile_clear(pl_profile *profile)
{
    PL_EACH (module, profile->modules)
        pl_module_clear(module);
    PL_EACH (heap, profile->heaps)
        free(heap->name);
    PL_EACH (location, profile->locations)
        pl_location_clear(location);
    PL_EACH (snapshot, profile->snapshots)
        free(snapshot->label);
    PL_EACH (epoch, profile->epochs) {
        free(epoch->level);
        free(epoch->phase);
    }
    PL_EACH (stack, profile->stacks)
        clear_stack(stack);
    free(profile->modules.items);
    free(profile->locations.items);
    free(profile->snapshots.items);
    free(profile->epochs.items);
    free(profile->stacks.items);
    free(profile->heaps.items);
    *profile = (pl_profile){ 0 };
}
