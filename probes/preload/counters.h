/* What each stack holds of malloc's blocks, as each thread has counted it. */
#pragma once

#include "probes/preload/segment.h"

/* Returns 0, with the loss flagged, when the segment is full. */
wire_offset counters_add_page(probe_thread *thread, uint32_t page);

HOT wire_counter *counters_of_stack(probe_thread *thread, uint32_t stack) /* or NULL */
{
    wire_offset page = thread->shared->counter_pages[stack / WIRE_PAGE_COUNTERS];
    if (UNLIKELY(!page) && !(page = counters_add_page(thread, stack / WIRE_PAGE_COUNTERS)))
        return NULL;
    return (wire_counter *)((char *)thread->header + page) + stack % WIRE_PAGE_COUNTERS;
}

HOT const wire_thread *counters_of_thread(uint32_t number)
{
    return segment_at(*SEGMENT_ITEM(wire_offset, threads, number));
}

int64_t counters_live_blocks(uint32_t stack); /* summed over the threads */
