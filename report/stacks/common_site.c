#include "report/stacks/common_site.h"

#include <string.h>

#include "store/model/frames.h"

#define MOST_OF_IT (2.0 / 3)
#define MORE_OF_IT (1.0 / 6) /* that a caller must add: half of what can be left */

static bool passes_through(const pl_profile *profile, uint32_t stack, const char *function)
{
    PL_EACH (location, profile->stacks.items[stack].locations)
        PL_EACH (frame, profile->locations.items[*location].frames)
            if (frame->function && !strcmp(frame->function, function))
                return true;
    return false;
}

static bool is_particular(const timeline *line, const char *function, size_t own_stacks)
{
    const pl_profile *profile = &line->recording->profile;
    size_t count = 0;
    for (uint32_t stack = 0; stack < profile->stacks.count && count <= 2 * own_stacks; stack++)
        count += timeline_held(line, stack).bytes && passes_through(profile, stack, function);
    return count <= 2 * own_stacks && strcmp(function, "main") != 0;
}

stack_group common_site_find(const timeline *line, stack_list stacks)
{
    const pl_profile *profile = &line->recording->profile;
    uint32_t largest = stacks.items[0];
    double total = 0;
    PL_EACH (stack, stacks) {
        total += (double)timeline_held(line, *stack).bytes;
        largest = timeline_held(line, *stack).bytes > timeline_held(line, largest).bytes ? *stack
                                                                                         : largest;
    }
    PL_AUTO pl_shown_frames frames = { 0 };
    pl_stack_frames(profile, &profile->stacks.items[largest], &frames);
    stack_group group = { 0 };
    double needed = MOST_OF_IT * total;
    PL_EACH (frame, frames) {
        const char *function = frame->source.function;
        if (!function || suspect_frame_is_plumbing(frame))
            continue;
        double bytes = 0;
        PL_AUTO stack_list beneath = { 0 };
        PL_EACH (stack, stacks)
            if (timeline_held(line, *stack).bytes && passes_through(profile, *stack, function)) {
                bytes += (double)timeline_held(line, *stack).bytes;
                PL_PUSH(beneath, *stack);
            }
        if (bytes < needed)
            continue;
        if (!is_particular(line, function, beneath.count))
            break;
        group.site = suspect_frame_hash(PL_HASH_START, frame);
        group.stacks.count = 0;
        stacks_append(&group.stacks, beneath);
        needed = bytes + MORE_OF_IT * total;
    }
    return group;
}
