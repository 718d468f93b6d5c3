/* Records malloc's blocks: the path that every allocation takes. A free is recorded before the
 * block is released, because another thread may be given its address at once.
 *
 * `fine` says that the allocator is one whose small blocks need fine keys; see wire.h. */
#pragma once

#include "probes/preload/counters.h"
#include "probes/preload/shadow.h"
#include "probes/preload/unwind/gates.h"

HOT void record_count(wire_counter *counter, int64_t bytes, int64_t blocks)
{
    counter->bytes += bytes;
    counter->blocks += blocks;
}

HOT void record_count_free(probe_thread *thread, uint64_t word)
{
    int64_t size = wire_word_size(word);
    thread->shared->bytes -= size;
    thread->shared->frees++;
    wire_counter *counter;
    if (LIKELY(thread->with_stacks) && (counter = counters_of_stack(thread, wire_word_stack(word))))
        record_count(counter, -size, -1);
}

HOT uint64_t record_key(const void *block, uint64_t size, bool fine)
{
    return UNLIKELY(fine) && size <= SHADOW_FINE_BYTES ? shadow_fine_key(block) : shadow_key(block);
}

/* A block of no bytes still takes memory, so it counts as one byte. */
HOT uint64_t record_size_bits(size_t size)
{
    if (LIKELY(size < WIRE_SIZE_IN_PAGES))
        return size ? size : 1;
    size_t pages = (size - 1) / WIRE_PAGE + 1;
    return WIRE_SIZE_IN_PAGES | (pages < WIRE_SIZE_IN_PAGES ? pages : WIRE_SIZE_IN_PAGES - 1);
}

HOT uint64_t record_word(const probe_thread *thread, const void *block, uint64_t size_bits,
                         uint64_t stack)
{
    uint64_t stamp = atomic_load_explicit(&thread->header->stamp, memory_order_relaxed);
    return stamp << WIRE_STAMP_SHIFT | stack << WIRE_STACK_SHIFT |
           ((uintptr_t)block / 8 % 4) << WIRE_PLACE_SHIFT | size_bits;
}

void record_alloc_slowly(probe_thread *thread, const void *block, size_t size, call_site site,
                         bool fine);

/* Returns whether it took the slow way, as for each block whose stack is walked. */
HOT bool record_alloc(probe_thread *thread, const void *block, size_t size, call_site site,
                      bool fine)
{
    const gate *closed = gate_if_closed(thread, site);
    uint64_t *place = shadow_find(record_key(block, size, fine));
    if (UNLIKELY(!closed || !place || *place || size - 1 >= GATE_MOST_BYTES)) {
        record_alloc_slowly(thread, block, size, site, fine);
        return true;
    }
    *place = record_word(thread, block, size, closed->stack);
    record_count(closed->counter, size, 1);
    thread->shared->bytes += size;
    thread->shared->allocations++;
    return false;
}

/* Returns the block's word, or 0 for a block that is not known: one inherited, say. */
HOT uint64_t record_free(probe_thread *thread, const void *block, bool fine)
{
    /* The allocator will want the block's header: wait for both at once. */
    __builtin_prefetch((const char *)block - sizeof(size_t), 1);
    uint64_t *place = UNLIKELY(fine) ? shadow_find(shadow_fine_key(block)) : NULL;
    if (LIKELY(!place || !*place))
        place = shadow_find(shadow_key(block));
    uint64_t word = LIKELY(place) ? *place : 0;
    if (LIKELY(word)) {
        *place = 0;
        record_count_free(thread, word);
    }
    return word;
}

/* Undoes record_free, after a realloc that failed. */
void record_restore(probe_thread *thread, const void *block, uint64_t word, bool fine);
