/* Anonymous memory that a program maps, or takes with sbrk, for itself. What glibc maps for malloc,
 * thread stacks and libraries never comes this way. */
#include <errno.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "probes/preload/hooks/limits.h"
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

/* Address space that cannot be touched yet, or that is more than the machine could ever fill. */
static bool is_only_reserved(size_t size, int protection, int flags)
{
    struct sysinfo machine;
    return protection == PROT_NONE ||
           (flags & MAP_NORESERVE && size >= 1u << 30 && sysinfo(&machine) == 0 &&
            size / machine.mem_unit > machine.totalram + machine.totalswap);
}

/* An allocator's failure is dealt with in the hook that it returns to. */
static bool should_retry(const void *result, size_t size)
{
    return result == MAP_FAILED && errno == ENOMEM && !(probe_self && probe_self->busy) &&
           limits_make_room(size);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

EXPORTED void *mmap(void *wanted, size_t size, int protection, int flags, int file, off_t offset)
{
    if (!next_resolve())
        return (void *)syscall(SYS_mmap, wanted, size, protection, flags, file, offset);
    /* Filling the pages can take long, so this one call is made outside the lock. */
    void *address = next.mmap(wanted, size, protection, flags, file, offset);
    if (should_retry(address, size))
        return next.mmap(wanted, size, protection, flags, file, offset);
    if (address == MAP_FAILED || !(flags & (MAP_ANONYMOUS | MAP_FIXED)))
        return address;
    mapping_change call = begin(CALL_SITE, __builtin_return_address(0), flags & MAP_ANONYMOUS);
    if (call.locked && call.birth.heap == WIRE_HEAP_MMAP &&
        is_only_reserved(size, protection, flags))
        call.birth.heap = WIRE_HEAP_RESERVED;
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

EXPORTED int mprotect(void *address, size_t size, int protection)
{
    if (!next_resolve())
        return syscall(SYS_mprotect, address, size, protection);
    int result = next.mprotect(address, size, protection);
    bool commits = protection != PROT_NONE;
    uint32_t from = commits ? WIRE_HEAP_RESERVED : WIRE_HEAP_MMAP;
    if (result != 0 || !probe_is_recording() || !blocks_heap(from)->blocks)
        return result;
    mapping_change call = begin(CALL_SITE, NULL, commits);
    call.birth.heap = commits ? WIRE_HEAP_MMAP : WIRE_HEAP_RESERVED;
    call.birth.address = (uintptr_t)address;
    call.birth.size = whole_pages(size);
    if (call.locked)
        regions_move(from, &call.birth);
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
        const wire_block *known = regions_find((uintptr_t)address);
        if (known && known->heap == WIRE_HEAP_RESERVED)
            call.birth.heap = WIRE_HEAP_RESERVED;
        if (old_size && !(flags & MREMAP_DONTUNMAP))
            regions_remove((uintptr_t)address, whole_pages(old_size));
        if (known)
            add(&call, moved, whole_pages(size));
        else
            regions_remove((uintptr_t)moved, whole_pages(size));
    }
    end(&call);
    if (size > old_size && should_retry(moved, size - old_size))
        return next.mremap(address, old_size, size, flags, wanted);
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
    return should_retry(before, increment) ? next.sbrk(increment) : before;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
