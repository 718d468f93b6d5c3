#include "probes/preload/counters.h"

#include "probes/preload/lock.h"

wire_offset counters_add_page(probe_thread *thread, uint32_t page)
{
    if (!lock_take())
        return 0;
    wire_offset added = segment_take(WIRE_PAGE_COUNTERS * sizeof(wire_counter), 64);
    lock_release();
    if (!added)
        probe_flag(WIRE_LOST_STACKS);
    return thread->shared->counter_pages[page] = added;
}

int64_t counters_live_blocks(uint32_t stack)
{
    int64_t blocks = 0;
    for (uint32_t i = 0; i < probe_header->threads.count; i++) {
        wire_offset page = counters_of_thread(i)->counter_pages[stack / WIRE_PAGE_COUNTERS];
        if (page)
            blocks += ((const wire_counter *)segment_at(page))[stack % WIRE_PAGE_COUNTERS].blocks;
    }
    return blocks;
}
