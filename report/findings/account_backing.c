/* Account: memory that only backs another resource is part of that resource's leak. Such are a lost
 * file's FILE, a lost thread's table of thread-local data, and what a driver keeps for a texture.
 * It counts as that only as far as its amount fits the resource's. */
#include <string.h>

#include "report/findings/steps.h"
#include "store/base/text.h"
#include "store/model/frames.h"

static const struct {
    const char *heap;
    bool has_driver;
    double per_byte, per_object; /* the most that can back one */
} resources[] = {
    /* A software driver keeps the contents too, padded and with room for mipmaps. */
    { "gl", true, 3, 32 << 10 },
    { "vulkan", true, 2, 32 << 10 },
    { "fds", false, 0, 40 << 10 }, /* opendir's buffer is the largest */
    { "stacks", false, 0, 8 << 10 },
};

static bool is_in_driver(const pl_profile *profile, const pl_stack *stack)
{
    PL_EACH (number, stack->locations) {
        uint32_t module = profile->locations.items[*number].module;
        if (module != PL_NONE &&
            module_is_graphics_driver(pl_file_name(profile->modules.items[module].path)))
            return true;
    }
    return false;
}

/* libc gives a stream its buffer at the first use, wherever that is. */
static bool is_stream_buffer(const pl_profile *profile, const pl_stack *stack)
{
    const pl_location *first =
        stack->locations.count ? &profile->locations.items[stack->locations.items[0]] : NULL;
    const char *function = first && first->frames.count ? PL_LAST(first->frames).function : NULL;
    return function && pl_ends_with(function, "IO_file_doallocate");
}

/* Whether it was allocated within the very call that made the resource. */
static bool is_within_call(const pl_stack *stack, const pl_stack *call)
{
    size_t count = call->locations.count;
    return count && stack->locations.count > count &&
           !memcmp(stack->locations.items + stack->locations.count - count, call->locations.items,
                   count * sizeof *call->locations.items);
}

static bool may_back(const pl_profile *profile, const pl_stack *stack, const suspect *owner,
                     bool has_driver)
{
    PL_EACH (number, owner->stacks)
        if (is_within_call(stack, &profile->stacks.items[*number]))
            return true;
    return has_driver ? is_in_driver(profile, stack)
                      : owner->unit == PL_UNIT_COUNT && is_stream_buffer(profile, stack);
}

static bool all_growth_may_back(const analysis *a, const suspect *s, const suspect *owner,
                                bool has_driver)
{
    PL_EACH (stack, s->stacks)
        if (timeline_gained(&a->line, *stack) > 0 &&
            !may_back(&a->recording->profile, timeline_stack(&a->line, *stack), owner, has_driver))
            return false;
    return true;
}

static void take_backing(analysis *a, suspect *owner, size_t resource)
{
    double room = resources[resource].per_byte * (double)owner->bytes +
                  resources[resource].per_object * (double)owner->blocks;
    PL_EACH (s, a->found->suspects) {
        const series_finding *heap = analysis_heap_of(a, s);
        bool is_memory = heap && (heap->kind == PL_SERIES_MALLOC || heap->kind == PL_SERIES_MMAP);
        if (!is_memory || s->backs || s->accounted.verdict == PL_BOUNDED ||
            (double)s->grown_bytes > room ||
            !all_growth_may_back(a, s, owner, resources[resource].has_driver))
            continue;
        s->backs = owner;
        room -= (double)s->grown_bytes;
        owner->backing_bytes += s->grown_bytes;
    }
}

void account_for_backing(analysis *a)
{
    for (size_t i = 0; i < PL_COUNT(resources); i++)
        PL_EACH (owner, a->found->suspects)
            if (!strcmp(owner->heap, resources[i].heap) && owner->accounted.verdict == PL_LEAK)
                take_backing(a, owner, i);
    PL_EACH (series, a->found->series) {
        double backing = 0;
        PL_EACH (s, a->found->suspects)
            if (s->backs && s->accounted.verdict == PL_LEAK && findings_holds(series, s))
                backing += timeline_gain(a->recording, &s->accounted);
        series->is_backing =
            backing > 0 && backing >= timeline_gain(a->recording, &series->own) / 2;
    }
}
