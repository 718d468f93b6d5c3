/* malloc and free, to be inlined into the hooks that amount to them. */
#pragma once

#include "probes/preload/hooks/malloc_blocks.h"
#include "probes/preload/hooks/zeroing.h"
#include "probes/preload/originals.h"

void *malloc_slowly(size_t size, call_site site);
void *malloc_failed(probe_thread *thread, size_t size);
void free_slowly(void *block);

HOT void *malloc_within(probe_thread *thread, size_t size, call_site site)
{
    void *block = next.malloc(size);
    if (UNLIKELY(!block))
        return malloc_failed(thread, size);
    if (UNLIKELY(record_alloc(thread, block, size, site, thread->fine_keys)))
        zero_new_block(block, 0, size);
    probe_leave(thread);
    return block;
}

HOT void *malloc_at(size_t size, call_site site)
{
    probe_thread *thread = probe_try_enter();
    return LIKELY(thread) ? malloc_within(thread, size, site) : malloc_slowly(size, site);
}

HOT void free_recorded(void *block)
{
    if (!block)
        return;
    probe_thread *thread = probe_try_enter();
    bool known = LIKELY(thread) && LIKELY(record_free(thread, block, thread->fine_keys));
    if (known)
        next.free(block);
    if (LIKELY(thread))
        probe_leave(thread);
    if (!known)
        free_slowly(block);
}
