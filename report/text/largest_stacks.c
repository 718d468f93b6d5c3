#include "report/text/largest_stacks.h"

#include <string.h>

#include "store/model/frames.h"

static const series_finding *first_over_budget(const findings *found)
{
    PL_EACH (finding, found->series)
        if (finding->over_budget && finding->series->unit == PL_UNIT_BYTES)
            return finding;
    return NULL;
}

static uint32_t snapshot_to_show(const pl_profile *profile, const series_finding *over_budget)
{
    uint32_t snapshot = (uint32_t)profile->snapshots.count - 1;
    while (over_budget && snapshot &&
           profile->snapshots.items[snapshot - 1].time_s >= over_budget->over_budget_at_s)
        snapshot--;
    return snapshot;
}

static void keep_if_large(largest_stacks *list, large_stack candidate)
{
    size_t place = list->count < LARGEST_STACKS_MOST ? list->count++ : LARGEST_STACKS_MOST;
    for (; place && list->items[place - 1].held.bytes < candidate.held.bytes; place--)
        if (place < LARGEST_STACKS_MOST)
            list->items[place] = list->items[place - 1];
    if (place < LARGEST_STACKS_MOST)
        list->items[place] = candidate;
}

largest_stacks largest_stacks_find(const findings *found)
{
    const pl_profile *profile = &found->recording->profile;
    largest_stacks list = { .series = first_over_budget(found) };
    if (!profile->snapshots.count)
        return list;
    const char *heap = list.series ? pl_series_heap(list.series->series->name) : NULL;
    uint32_t snapshot = snapshot_to_show(profile, list.series);
    PL_EACH (stack, profile->stacks) {
        pl_usage held = pl_stack_usage_at(stack, snapshot);
        if (held.bytes > 0 &&
            (heap ? !strcmp(heap, stack->heap) : pl_heap_unit(stack->heap) == PL_UNIT_BYTES))
            keep_if_large(&list, (large_stack){ .stack = stack, .held = held });
    }
    PL_AUTO pl_shown_frames frames = { 0 };
    PL_EACH (one, list) {
        pl_stack_frames(profile, one->stack, &frames);
        if (frames.count)
            one->frame = frames.items[suspect_headline(&frames)];
    }
    return list;
}

char *large_stack_function(const large_stack *one)
{
    return one->stack->locations.count ? pl_frame_name(&one->frame)
                                       : pl_strdup("unrecorded stacks");
}
