#include "probes/preload/hooks/malloc_blocks.h"

HOT bool store(probe_thread *thread, const void *block, uint64_t word, bool fine)
{
    int64_t size = wire_word_size(word);
    uint64_t key = record_key(block, size, fine);
    uint64_t *place = shadow_find(key);
    if (UNLIKELY(!place) && !(place = shadow_make(key)))
        return false;
    if (UNLIKELY(*place)) /* it was freed behind the probe's back */
        record_count_free(thread, *place);
    *place = word;
    thread->shared->bytes += size;
    wire_counter *counter;
    if (thread->with_stacks && (counter = counters_of_stack(thread, wire_word_stack(word))))
        record_count(counter, size, 1);
    return true;
}

void record_alloc_slowly(probe_thread *thread, const void *block, size_t size, call_site site,
                         bool fine)
{
    uint32_t stack = !thread->with_stacks     ? WIRE_UNKNOWN_STACK
                     : size > GATE_MOST_BYTES ? unwind_stack(thread, site)
                                              : gate_stack(thread, site);
    thread->shared->allocations +=
        store(thread, block, record_word(thread, block, record_size_bits(size), stack), fine);
}

void record_restore(probe_thread *thread, const void *block, uint64_t word, bool fine)
{
    thread->shared->frees -= store(thread, block, word, fine);
}
