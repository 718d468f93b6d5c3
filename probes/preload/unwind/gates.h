/* Spares the stack walk at call sites whose blocks all die young.
 *
 * A gate is a call site at one depth of one thread's stack. Once it has been hot in a period (see
 * wire.h), it closes for the rest of that period: its blocks are still recorded, but under a stack
 * of one frame. It has two such stacks, which it uses in turn, so their counters show whether a
 * block has outlived a whole period. For as long as such a block lives, the gate stays open. A leak
 * thus loses its callers for the blocks of two periods at most. */
#pragma once

#include "probes/preload/unwind/unwind.h"

/* Larger blocks pass no gate. A buffer that grows by being replaced never gets old. */
#define GATE_MOST_BYTES (16u << 10)

HOT uint64_t gate_key(call_site site)
{
    return ((uintptr_t)site << 20 ^ unwind_return_address(site)) * 0x9e3779b97f4a7c15u;
}

HOT uint32_t gate_period(const probe_thread *thread)
{
    return atomic_load_explicit(&thread->header->period, memory_order_relaxed) + 1;
}

/* The site's gate if it is closed. It may miss one, which gate_stack then finds. */
HOT const gate *gate_if_closed(const probe_thread *thread, call_site site)
{
    uint64_t key = gate_key(site);
    const gate *found = &thread->gates[key >> (64 - GATE_SLOT_BITS) & thread->gate_mask];
    return LIKELY(found->key == key && found->closed_in == gate_period(thread)) ? found : NULL;
}

/* The stack for a block from this site, walked or not. */
uint32_t gate_stack(probe_thread *thread, call_site site);
