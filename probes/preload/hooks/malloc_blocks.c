#include "probes/preload/hooks/malloc_blocks.h"

#include "probes/preload/lock.h"
#include "probes/preload/segment.h"

wire_offset record_add_counter_page(probe_thread *thread, uint32_t page)
{
    if (!lock_take())
        return 0;
    wire_offset added = segment_take(WIRE_PAGE_COUNTERS * sizeof(wire_counter), 64);
    lock_release();
    if (!added)
        probe_flag(WIRE_LOST_STACKS);
    return thread->shared->counter_pages[page] = added;
}
