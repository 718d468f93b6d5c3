/* Numbers return addresses and call stacks for the reader. These take the lock when they must. */
#pragma once

#include "probes/preload/frame_rule.h"
#include "probes/preload/map.h"

#define STACKS_OWN_CODE 1 /* the location of the probe's own frames, which are left out */

extern map stacks_rules; /* by return address */

bool stacks_start(void); /* needs the lock */
unwind_rule stacks_learn_rule(uintptr_t return_address);

HOT unwind_rule stacks_rule(uintptr_t return_address)
{
    unwind_rule rule = { .bits = map_find(&stacks_rules, return_address) };
    return LIKELY(rule.bits) ? rule : stacks_learn_rule(return_address);
}

typedef struct {
    uint32_t depth;
    uint32_t locations[WIRE_MAX_FRAMES];
} stack_trace;

/* Room for a walk, which the stack of a coroutine may lack. A thread always asks for the same size.
 * NULL, with the loss flagged, when memory is short. */
void *stacks_scratch(probe_thread *thread, size_t size);

/* Returns whether there is room for another. */
HOT bool stacks_add_frame(stack_trace *trace, unwind_rule rule)
{
    if (rule.location != STACKS_OWN_CODE)
        trace->locations[trace->depth++] = rule.location;
    return trace->depth < WIRE_MAX_FRAMES;
}

/* WIRE_UNKNOWN_STACK, with the loss flagged, when the table is full. */
uint32_t stacks_number(const stack_trace *trace);
/* Two new stacks of one frame, for a gate. Returns the first, which is even, or 0. Needs the lock.
 */
uint32_t stacks_add_pair(uint32_t location);
void stacks_forget_unloaded_code(void);
