/* Records malloc's blocks: the path that every allocation takes. A free is recorded before the
 * block is released, because another thread may be given its address at once. */
#pragma once

#include "probes/preload/shadow.h"
#include "probes/preload/unwind/unwind.h"

/* Returns 0, with the loss flagged, when the segment is full. */
wire_offset record_add_counter_page(probe_thread *thread, uint32_t page);

HOT void record_count_stack(probe_thread *thread, uint32_t stack, int64_t bytes, int64_t blocks)
{
    wire_offset page = thread->shared->counter_pages[stack / WIRE_PAGE_COUNTERS];
    if (UNLIKELY(!page) && !(page = record_add_counter_page(thread, stack / WIRE_PAGE_COUNTERS)))
        return;
    wire_counter *counters = (wire_counter *)((char *)thread->header + page);
    counters[stack % WIRE_PAGE_COUNTERS].bytes += bytes;
    counters[stack % WIRE_PAGE_COUNTERS].blocks += blocks;
}

HOT void record_count_free(probe_thread *thread, uint64_t word)
{
    int64_t size = wire_word_size(word);
    thread->shared->bytes -= size;
    thread->shared->frees++;
    if (thread->with_stacks)
        record_count_stack(thread, wire_word_stack(word), -size, -1);
}

HOT void record_store(probe_thread *thread, const void *block, uint64_t word)
{
    int64_t size = wire_word_size(word);
    bool fine = UNLIKELY(thread->fine_keys) && size <= SHADOW_FINE_BYTES;
    uint64_t key = fine ? shadow_fine_key(block) : shadow_key(block);
    uint64_t *place = shadow_find(key);
    if (UNLIKELY(!place) && !(place = shadow_make(key)))
        return;
    if (UNLIKELY(*place)) /* freed behind the probe's back, as by jemalloc's own sdallocx */
        record_count_free(thread, *place);
    *place = word;
    thread->shared->bytes += size;
    thread->shared->allocations++;
    if (thread->with_stacks)
        record_count_stack(thread, wire_word_stack(word), size, 1);
}

HOT uint64_t record_size_bits(size_t size)
{
    if (LIKELY(size < WIRE_SIZE_IN_PAGES))
        return size;
    size_t pages = (size - 1) / WIRE_PAGE + 1;
    return WIRE_SIZE_IN_PAGES | (pages < WIRE_SIZE_IN_PAGES ? pages : WIRE_SIZE_IN_PAGES - 1);
}

HOT void record_alloc(probe_thread *thread, const void *block, size_t size, call_site site)
{
    __builtin_prefetch(shadow_find(shadow_key(block)), 1); /* it arrives during the walk */
    uint64_t stack = unwind_if_wanted(thread, site);
    uint64_t stamp = atomic_load_explicit(&thread->header->stamp, memory_order_relaxed);
    record_store(thread, block,
                 stamp << WIRE_STAMP_SHIFT | stack << WIRE_STACK_SHIFT |
                     ((uintptr_t)block / 8 % 4) << WIRE_PLACE_SHIFT | record_size_bits(size));
}

/* Returns the block's word, or 0 for a block that is not known: one inherited, say. */
HOT uint64_t record_free(probe_thread *thread, const void *block)
{
    /* The allocator will want the block's header: wait for both at once. */
    __builtin_prefetch((const char *)block - sizeof(size_t), 1);
    uint64_t *place = UNLIKELY(thread->fine_keys) ? shadow_find(shadow_fine_key(block)) : NULL;
    if (LIKELY(!place || !*place))
        place = shadow_find(shadow_key(block));
    uint64_t word = LIKELY(place) ? *place : 0;
    if (LIKELY(word)) {
        *place = 0;
        record_count_free(thread, word);
    }
    return word;
}
