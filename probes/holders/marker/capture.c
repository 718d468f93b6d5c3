#include "probes/holders/marker/capture.h"

#include "probes/holders/marker/mark.h"
#include "store/base/units.h"

#define BYTES_PER_BLOCK 40 /* what the mark keeps for each */

uint64_t capture_count_blocks(const probed_process *process)
{
    wire_totals totals = probed_shadow_totals(process);
    return (uint64_t)PL_MAX(0, totals.allocations - totals.frees);
}

bool capture_fits(uint64_t bytes, uint64_t blocks, uint64_t limit_bytes, uint64_t available_bytes,
                  pl_error *err)
{
    if (bytes > limit_bytes)
        return pl_fail(err, "its %s are more than --holders-limit, which is %s",
                       pl_bytes((double)bytes).text, pl_bytes((double)limit_bytes).text);
    if (blocks > MARK_MOST_BLOCKS)
        return pl_fail(err, "it has more than %s blocks", pl_count(MARK_MOST_BLOCKS).text);
    uint64_t needed = bytes + blocks * BYTES_PER_BLOCK, group = uv_get_constrained_memory();
    bool fits_group = !group || bytes + needed <= group / 4 * 3;
    return (needed <= available_bytes / 2 && fits_group) ||
           pl_fail(err, "a copy of it takes %s, which the machine cannot spare",
                   pl_bytes((double)needed).text);
}

void capture_resized_blocks(const probed_process *process, image *copy)
{
    const wire_offset *entry;
    for (uint32_t i = 0;
         i < WIRE_MAX_THREADS && (entry = PROBED_ITEM(wire_offset, process, threads, i)); i++) {
        const wire_thread *thread =
            probed_bytes(process, *entry & -8u, offsetof(wire_thread, counter_pages));
        if (thread)
            image_add_root(copy, ROOT_MAPPING, thread->resized,
                           thread->resized + thread->resized_bytes, 0);
    }
}
