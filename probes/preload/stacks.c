#include "probes/preload/stacks.h"

#include <errno.h>
#include <string.h>

#include "probes/preload/lock.h"
#include "probes/preload/modules.h"
#include "probes/preload/private_pages.h"
#include "probes/preload/segment.h"

/* In a nearly full table, new stacks keep only their innermost frames: those still name a leak,
 * and far fewer of them differ. */
#define CROWDED_STACKS (WIRE_MAX_STACKS / 4 * 3)
#define CROWDED_DEPTH 4
/* Likewise once the stacks have this many frames in all, as with a recursive interpreter. */
#define CROWDED_FRAMES (4u << 20)
#define SHORTENED_DEPTH 32

PER_PROCESS map stacks_rules;
static PER_PROCESS map location_numbers; /* by wire_location */
static PER_PROCESS map stack_numbers;    /* by a 64-bit hash, which is taken for the stack itself */
static PER_PROCESS _Atomic uint32_t frame_count;

bool stacks_start(void)
{
    if (!SEGMENT_NEXT(wire_location, locations, WIRE_MAX_LOCATIONS) ||
        !SEGMENT_NEXT(wire_stack, stacks, WIRE_MAX_STACKS))
        return false;
    probe_header->locations.count = STACKS_OWN_CODE + 1;
    probe_header->stacks.count = WIRE_UNKNOWN_STACK + 1;
    return true;
}

static uint32_t number_location(const loaded_object *object, uintptr_t address)
{
    uintptr_t own = (uintptr_t)&stacks_rules;
    if (own >= object->start && own < object->end)
        return STACKS_OWN_CODE;
    uint32_t module;
    if (!modules_number(object, &module))
        return WIRE_GENERATED_CODE;
    wire_location location = (uint64_t)module << WIRE_MODULE_SHIFT | (address - object->bias);
    uint32_t number = map_find(&location_numbers, location);
    if (number)
        return number;
    wire_location *added = SEGMENT_NEXT(wire_location, locations, WIRE_MAX_LOCATIONS);
    if (!added || !map_make_room(&location_numbers))
        return WIRE_GENERATED_CODE;
    *added = location;
    number = probe_header->locations.count++;
    map_set(&location_numbers, location, number);
    return number;
}

unwind_rule stacks_learn_rule(uintptr_t return_address)
{
    /* One byte back is within the call, even one that ends its function. */
    loaded_object object;
    if (!modules_locate(return_address - 1, &object) || !lock_take())
        return (unwind_rule){ .step = STEP_NONE, .location = WIRE_GENERATED_CODE };
    int error = errno;
    unwind_rule rule = unwind_rule_at(object.unwind_table, return_address - 1);
    rule.location = number_location(&object, return_address);
    if (rule.location == WIRE_GENERATED_CODE)
        probe_flag(WIRE_LOST_STACKS);
    else if (map_make_room(&stacks_rules))
        map_set(&stacks_rules, return_address, rule.bits);
    errno = error;
    lock_release();
    return rule;
}

static uint64_t hash_of(const uint32_t *locations, uint32_t depth)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < depth; i++)
        hash = map_mix(hash, locations[i] + 1);
    return hash | 1;
}

void *stacks_scratch(probe_thread *thread, size_t size)
{
    if (UNLIKELY(!thread->scratch) && lock_take()) {
        if (!(thread->scratch = pages_take(size)))
            probe_flag(WIRE_LOST_STACKS);
        lock_release();
    }
    return thread->scratch;
}

static uint32_t append_stack(const uint32_t *locations, uint32_t depth) /* or 0 */
{
    wire_stack *added = SEGMENT_NEXT(wire_stack, stacks, WIRE_MAX_STACKS);
    if (!added || !(added->locations = segment_take(depth * sizeof *locations, sizeof *locations)))
        return 0;
    memcpy(segment_at(added->locations), locations, depth * sizeof *locations);
    added->depth = depth;
    frame_count += depth;
    return probe_header->stacks.count++;
}

uint32_t stacks_add_pair(uint32_t location)
{
    uint32_t first = append_stack(&location, 1);
    if (first % 2)
        first = append_stack(&location, 1);
    return first && append_stack(&location, 1) ? first : 0;
}

static uint32_t add_stack(const uint32_t *locations, uint32_t depth, uint64_t hash)
{
    uint32_t number = map_find(&stack_numbers, hash);
    if (number)
        return number;
    if (!map_make_room(&stack_numbers) || !(number = append_stack(locations, depth))) {
        probe_flag(WIRE_LOST_STACKS);
        return WIRE_UNKNOWN_STACK;
    }
    map_set(&stack_numbers, hash, number);
    return number;
}

static uint32_t depth_for_new_stacks(void)
{
    return probe_header->stacks.count >= CROWDED_STACKS ? CROWDED_DEPTH
           : frame_count >= CROWDED_FRAMES              ? SHORTENED_DEPTH
                                                        : WIRE_MAX_FRAMES;
}

uint32_t stacks_number(const stack_trace *trace)
{
    uint32_t depth = trace->depth;
    uint64_t hash = hash_of(trace->locations, depth);
    uint32_t number = map_find(&stack_numbers, hash);
    if (!number && depth > depth_for_new_stacks()) {
        probe_flag(WIRE_LOST_STACKS);
        depth = depth_for_new_stacks();
        hash = hash_of(trace->locations, depth);
        number = map_find(&stack_numbers, hash);
    }
    if (number)
        return number;
    if (!lock_take())
        return WIRE_UNKNOWN_STACK;
    number = add_stack(trace->locations, depth, hash);
    lock_release();
    return number;
}

void stacks_forget_unloaded_code(void)
{
    if (!lock_take())
        return;
    uintptr_t start, end;
    while (modules_next_unloaded(&start, &end)) {
        map_forget_keys(&stacks_rules, start + 1, end + 1);
        probe_forget_walks();
    }
    lock_release();
}
