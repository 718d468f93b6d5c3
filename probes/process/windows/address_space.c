#include "probes/process/windows/address_space.h"

#include <math.h>
#include <psapi.h>
#include <stdatomic.h>

#define STACK_BYTES (256 << 10)
#define WRITABLE (PAGE_READWRITE | PAGE_EXECUTE_READWRITE)

static address_space walk_regions(HANDLE process)
{
    address_space sum = { 0 };
    MEMORY_BASIC_INFORMATION region;
    const void *view = NULL;
    bool has_file = false;
    for (char *at = NULL; VirtualQueryEx(process, at, &region, sizeof region);
         at = (char *)region.BaseAddress + region.RegionSize) {
        sum.mappings += region.State != MEM_FREE && region.BaseAddress == region.AllocationBase;
        if (region.State != MEM_COMMIT)
            continue;
        if (region.Type == MEM_PRIVATE)
            sum.private_bytes += (double)region.RegionSize;
        if (region.Type != MEM_MAPPED || !(region.Protect & WRITABLE))
            continue;
        if (region.AllocationBase != view) {
            wchar_t name[8];
            view = region.AllocationBase;
            has_file = GetMappedFileNameW(process, region.AllocationBase, name, PL_COUNT(name));
        }
        sum.shared_bytes += has_file ? 0 : (double)region.RegionSize;
    }
    /* That is the error past the last address. */
    return GetLastError() == ERROR_INVALID_PARAMETER ? sum : (address_space){ NAN, NAN, NAN };
}

typedef struct {
    HANDLE process;
    address_space found;
    atomic_flag released; /* by the first of its two owners */
} walk;

static void release(walk *w)
{
    if (atomic_flag_test_and_set(&w->released))
        free(w);
}

static DWORD WINAPI run_walk(void *context)
{
    walk *w = context;
    w->found = walk_regions(w->process);
    release(w);
    return 0;
}

/* Under Wine the process itself answers, and a call never returns if it ends meanwhile. So the walk
 * has a thread that can be left behind. */
address_space address_space_of(HANDLE process)
{
    const address_space unknown = { NAN, NAN, NAN };
    walk *w = pl_copy(&(walk){ process, unknown, ATOMIC_FLAG_INIT }, sizeof *w);
    HANDLE thread =
        CreateThread(NULL, STACK_BYTES, run_walk, w, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread) {
        free(w);
        return unknown;
    }
    DWORD first = WaitForMultipleObjects(2, (HANDLE[]){ thread, process }, FALSE, INFINITE);
    address_space found = first == WAIT_OBJECT_0 ? w->found : unknown;
    CloseHandle(thread);
    release(w);
    return found;
}
