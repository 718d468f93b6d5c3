/* Anonymous memory that a program maps, or takes with sbrk, for itself. What glibc maps for malloc,
 * thread stacks and libraries never comes this way. */
#include <stdarg.h>
#include <sys/syscall.h>

#include "probes/preload/lock.h"
#include "probes/preload/originals.h"
#include "probes/preload/regions.h"
#include "probes/preload/unwind/unwind.h"

/* One call, from start to end. Unlike malloc, these are recorded from within another hook too: that
 * is where an allocator maps its memory. */
typedef struct {
    probe_thread *thread;
    bool locked;
    block_birth birth;
} mapping_change;

static uint64_t whole_pages(size_t size)
{
    size_t page = getpagesize();
    return (size + page - 1) / page * page;
}

/* The lock is held across the real call, or another thread could map what this one has just
 * unmapped and be recorded first. */
static mapping_change begin(call_site site, const void *caller, bool adds)
{
    mapping_change call = { .thread = probe_enter(), .birth.stack = WIRE_UNKNOWN_STACK };
    if (next_is_allocator(caller))
        call.birth.heap = WIRE_HEAP_ALLOCATOR;
    else if (adds && call.thread)
        call.birth.stack = unwind_if_wanted(call.thread, site);
    call.locked = probe_is_recording() && lock_take();
    return call;
}

static void add(mapping_change *call, const void *address, uint64_t size)
{
    call->birth.address = (uintptr_t)address;
    call->birth.size = size;
    regions_add(&call->birth);
}

static void end(const mapping_change *call)
{
    if (call->locked)
        lock_release();
    if (call->thread)
        probe_leave(call->thread);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

EXPORTED void *mmap(void *wanted, size_t size, int protection, int flags, int file, off_t offset)
{
    if (!next_resolve())
        return (void *)syscall(SYS_mmap, wanted, size, protection, flags, file, offset);
    /* Filling the pages can take long, so this one call is made outside the lock. */
    void *address = next.mmap(wanted, size, protection, flags, file, offset);
    if (address == MAP_FAILED || !(flags & (MAP_ANONYMOUS | MAP_FIXED)))
        return address;
    mapping_change call = begin(CALL_SITE, __builtin_return_address(0), flags & MAP_ANONYMOUS);
    if (call.locked && flags & MAP_ANONYMOUS)
        add(&call, address, whole_pages(size));
    else if (call.locked)
        regions_remove((uintptr_t)address, whole_pages(size));
    end(&call);
    return address;
}

EXPORTED __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

EXPORTED int munmap(void *address, size_t size)
{
    if (!next_resolve())
        return syscall(SYS_munmap, address, size);
    mapping_change call = begin(CALL_SITE, __builtin_return_address(0), false);
    int result = next.munmap(address, size);
    if (call.locked && result == 0)
        regions_remove((uintptr_t)address, whole_pages(size));
    end(&call);
    return result;
}

EXPORTED void *mremap(void *address, size_t old_size, size_t size, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(more, void *) : NULL;
    va_end(more);

    next_resolve();
    mapping_change call = begin(CALL_SITE, __builtin_return_address(0), true);
    void *moved = next.mremap(address, old_size, size, flags, wanted);
    if (call.locked && moved != MAP_FAILED) {
        bool known = regions_find((uintptr_t)address);
        if (old_size && !(flags & MREMAP_DONTUNMAP))
            regions_remove((uintptr_t)address, whole_pages(old_size));
        if (known)
            add(&call, moved, whole_pages(size));
        else
            regions_remove((uintptr_t)moved, whole_pages(size));
    }
    end(&call);
    return moved;
}

EXPORTED void *sbrk(intptr_t increment)
{
    next_resolve();
    if (!increment)
        return next.sbrk(0);
    mapping_change call = begin(CALL_SITE, __builtin_return_address(0), increment > 0);
    char *before = next.sbrk(increment);
    if (call.locked && before != MAP_FAILED) {
        if (increment > 0)
            add(&call, before, increment);
        else
            regions_remove((uintptr_t)(before + increment), -increment);
    }
    end(&call);
    return before;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
