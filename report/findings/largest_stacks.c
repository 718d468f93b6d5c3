#include "report/findings/largest_stacks.h"

#include <string.h>

#include "report/text/wording.h"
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

static void keep_if_large(holder_list *list, holder candidate)
{
    size_t place = list->count < HOLDERS_MOST ? list->count++ : HOLDERS_MOST;
    for (; place && list->items[place - 1].held.bytes < candidate.held.bytes; place--)
        if (place < HOLDERS_MOST)
            list->items[place] = list->items[place - 1];
    if (place < HOLDERS_MOST)
        list->items[place] = candidate;
}

holder_list holders_find(const findings *found)
{
    const pl_profile *profile = &found->recording->profile;
    holder_list list = { .series = first_over_budget(found) };
    if (!profile->snapshots.count)
        return list;
    const char *heap = list.series ? wording_heap_of(list.series->series) : NULL;
    uint32_t snapshot = snapshot_to_show(profile, list.series);
    PL_EACH (stack, profile->stacks) {
        pl_usage held = pl_stack_usage_at(stack, snapshot);
        if (held.bytes > 0 && (!heap || !strcmp(heap, stack->heap)))
            keep_if_large(&list, (holder){ .stack = stack, .held = held });
    }
    pl_shown_frames frames = { 0 };
    PL_EACH (one, list) {
        pl_stack_frames(profile, one->stack, &frames);
        if (frames.count)
            one->frame = frames.items[suspect_headline(&frames)];
    }
    PL_CLEAR(frames);
    return list;
}

char *holder_function(const holder *one)
{
    return one->stack->locations.count ? pl_frame_name(&one->frame)
                                       : pl_strdup("unrecorded stacks");
}
