/* One collected heap: a sample of its blocks, and its part in its runtime's answer. A process has
 * one for each Lua state or V8 isolate. Use each from one thread at a time, without the lock. */
#pragma once

#include "probes/runtimes/agent/stacks.h"

enum { HEAP_FILTER_PER_SLOT = 4 };

/* Stands for `bytes` in `blocks` that are like it. */
typedef struct {
    uintptr_t block; /* 0 for none */
    int64_t bytes;
    uint32_t blocks;
    uint32_t stack : 30;
    uint32_t numbered : 1; /* else the stack is parked */
    uint32_t survived : 1; /* a collection, and so counts */
} sample;

typedef struct {
    agent_runtime runtime;
    uint32_t noticed;
    void (*dropped)(uintptr_t block); /* told of each sample that is thinned away; or NULL */
    sample *slots;
    uint8_t *filter; /* after the slots: counts by address, so that nearly every free stops here */
    size_t slot_count, sample_count;
    int64_t live_bytes; /* in the latest answer */

    int64_t countdown, interval, least_interval; /* in bytes */
    int64_t counted_from; /* less `countdown`: the bytes allocated since `caught_up_at_ns` */
    uint64_t random, paced_at_ns, caught_up_at_ns;
    uint32_t since_paced;
} script_heap;

void heap_open(script_heap *heap, agent_runtime runtime, int64_t least_interval);
void heap_close(script_heap *heap);

HOT bool heap_is_asked(const script_heap *heap)
{
    return atomic_load_explicit(&agent.mailboxes[heap->runtime].asked, memory_order_relaxed) !=
           heap->noticed;
}

void heap_notice(script_heap *heap);
void heap_number_stacks(script_heap *heap);
/* After a collection that took so long. All samples have survived it. */
void heap_answer(script_heap *heap, int64_t live_bytes, uint64_t cost_ns);
/* Changes the heap's part in the answers that other heaps give. */
void heap_set_live(script_heap *heap, int64_t live_bytes);

/* Counts a new block. If true, heap_weigh gives the bytes that it stands for. */
HOT bool heap_is_sampled(script_heap *heap, size_t size)
{
    return UNLIKELY((heap->countdown -= (int64_t)size) < 0);
}

int64_t heap_weigh(script_heap *heap, size_t size);
/* Counts a sample, and adjusts the interval so that there is one in this much of the CPU's time. */
void heap_pace(script_heap *heap, uint64_t cpu_ns_each);
/* Shortens the interval if it is far too long for what was allocated since the last call. After a
 * burst, heap_pace would wait for samples that then hardly come. */
void heap_catch_up(script_heap *heap, uint64_t cpu_ns_each);

/* False if there is no room. A sample of 0 bytes only notes where its block was made. */
bool heap_add(script_heap *heap, uintptr_t block, size_t size, int64_t bytes,
              const backtrace *calls);
void heap_remove(script_heap *heap, sample *found);
void heap_remove_if(script_heap *heap, bool (*is_dead)(uintptr_t block)); /* NULL for all */
void heap_remove_survivors(script_heap *heap); /* those of earlier answers */

HOT size_t heap_home(const script_heap *heap, uintptr_t block)
{
    return block * 0x9e3779b97f4a7c15u >> 32 & (heap->slot_count - 1);
}

HOT uint8_t *heap_filter_of(const script_heap *heap, uintptr_t block)
{
    return &heap->filter[block / 16 & (HEAP_FILTER_PER_SLOT * heap->slot_count - 1)];
}

/* Or NULL. */
HOT sample *heap_find(const script_heap *heap, uintptr_t block)
{
    if (!UNLIKELY(*heap_filter_of(heap, block)))
        return NULL;
    for (size_t at = heap_home(heap, block); UNLIKELY(heap->slots[at].block);
         at = (at + 1) & (heap->slot_count - 1))
        if (heap->slots[at].block == block)
            return &heap->slots[at];
    return NULL;
}
