/* Memory that the program commits with VirtualAlloc. What is only reserved costs nothing. */
#include "probes/preload/lock.h"
#include "probes/preload/regions.h"
#include "probes/preload/unwind/unwind.h"
#include "probes/preload/windows/nt.h"
#include "probes/preload/windows/start.h"

static __typeof__(NtAllocateVirtualMemory) *next_allocate;
static NTSTATUS(NTAPI *next_allocate_ex)(HANDLE, void **, SIZE_T *, ULONG, ULONG, void *, ULONG);
static NTSTATUS(NTAPI *next_free)(HANDLE, void **, SIZE_T *, ULONG);

/* Pages of a view are committed in the same way, but go with their section. */
static bool is_private(const void *address)
{
    MEMORY_BASIC_INFORMATION region;
    return NtQueryVirtualMemory(THIS_PROCESS, address, 0, &region, sizeof region, NULL) >= 0 &&
           region.Type == MEM_PRIVATE;
}

/* Pages that were committed already keep their stack and their age. */
static void add_new_pages(block_birth birth, uint64_t at, uint64_t end)
{
    while (at < end) {
        const wire_block *known = regions_find(at);
        if (known) {
            at = known->address + known->size;
            continue;
        }
        birth.address = at;
        at = regions_next_start(at) < end ? regions_next_start(at) : end;
        birth.size = at - birth.address;
        regions_add(&birth);
    }
}

static void note_commit(const void *address, SIZE_T size, ULONG type, call_site site)
{
    probe_thread *thread = probe_enter();
    if (!thread)
        return;
    block_birth birth = { .heap = WIRE_HEAP_MMAP, .stack = unwind_if_wanted(thread, site) };
    if ((type & MEM_RESERVE || is_private(address)) && lock_take()) {
        add_new_pages(birth, (uintptr_t)address, (uintptr_t)address + size);
        lock_release();
    }
    probe_leave(thread);
}

static NTSTATUS NTAPI on_allocate(HANDLE process, void **address, ULONG_PTR zero_bits, SIZE_T *size,
                                  ULONG type, ULONG protection)
{
    NTSTATUS status = next_allocate(process, address, zero_bits, size, type, protection);
    if (status >= 0 && process == THIS_PROCESS && type & MEM_COMMIT)
        note_commit(*address, *size, type, CALL_SITE);
    return status;
}

static NTSTATUS NTAPI on_allocate_ex(HANDLE process, void **address, SIZE_T *size, ULONG type,
                                     ULONG protection, void *parameters, ULONG count)
{
    NTSTATUS status = next_allocate_ex(process, address, size, type, protection, parameters, count);
    if (status >= 0 && process == THIS_PROCESS && type & MEM_COMMIT)
        note_commit(*address, *size, type, CALL_SITE);
    return status;
}

/* A size of 0 stands for the rest of the reservation. */
static uint64_t end_of_reservation(const char *at)
{
    MEMORY_BASIC_INFORMATION region;
    const void *base = NULL;
    while (NtQueryVirtualMemory(THIS_PROCESS, at, 0, &region, sizeof region, NULL) >= 0 &&
           region.State != MEM_FREE && (!base || region.AllocationBase == base)) {
        base = region.AllocationBase;
        at = (const char *)region.BaseAddress + region.RegionSize;
    }
    return (uintptr_t)at;
}

/* The lock is held across the real call, or another thread could commit what this one has just
 * freed and be recorded first. */
static NTSTATUS NTAPI on_free(HANDLE process, void **address, SIZE_T *size, ULONG type)
{
    probe_thread *thread = process == THIS_PROCESS && address && size ? probe_enter() : NULL;
    uint64_t end = thread && !*size ? end_of_reservation(*address) : 0;
    bool locked = thread && lock_take();
    NTSTATUS status = next_free(process, address, size, type);
    if (locked && status >= 0)
        regions_remove((uintptr_t)*address, end ? end - (uintptr_t)*address : *size);
    if (locked)
        lock_release();
    if (thread)
        probe_leave(thread);
    return status;
}

const hook memory_hooks[] = {
    { "NtAllocateVirtualMemory", on_allocate, &next_allocate, false },
    { "NtAllocateVirtualMemoryEx", on_allocate_ex, &next_allocate_ex, true },
    { "NtFreeVirtualMemory", on_free, &next_free, false },
    { 0 },
};
