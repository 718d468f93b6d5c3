/* Windows charges for what is committed, touched or not. So that is what is counted. */
#include "probes/preload/private_pages.h"

#include <string.h>

#include "probes/preload/probe_state.h"
#include "probes/preload/windows/nt.h"

#define RANGE_BYTES (64u << 20)

static char *unused;
static size_t unused_bytes;

void *pages_take(size_t size)
{
    size = (size + WIRE_PAGE - 1) / WIRE_PAGE * WIRE_PAGE;
    if (size > unused_bytes) {
        void *range = NULL;
        SIZE_T range_bytes = size > RANGE_BYTES ? size : RANGE_BYTES;
        if (NtAllocateVirtualMemory(THIS_PROCESS, &range, 0, &range_bytes, MEM_RESERVE,
                                    PAGE_NOACCESS) < 0)
            return NULL;
        probe_header->mappings++;
        unused = range;
        unused_bytes = range_bytes;
    }
    void *pages = unused;
    if (NtAllocateVirtualMemory(THIS_PROCESS, &pages, 0, &(SIZE_T){ size }, MEM_COMMIT,
                                PAGE_READWRITE) < 0)
        return NULL;
    probe_header->private_bytes += size;
    unused += size;
    unused_bytes -= size;
    return pages;
}

void *pages_reserve(size_t size)
{
    return pages_take(size);
}

/* Another thread may still be reading them, so they stay committed. The tables that are outgrown
 * add up to less than the one in use. */
void pages_discard(void *pages, size_t size)
{
    if (pages)
        memset(pages, 0, size);
}

void pages_count_if_untouched(const void *address)
{
    (void)address;
}
