#include "probes/process/windows/address_space.h"

#include <math.h>
#include <psapi.h>
#include <stdatomic.h>

#include "probes/wire/windows/names.h"

#define STACK_BYTES (256 << 10)
#define WRITABLE (PAGE_READWRITE | PAGE_EXECUTE_READWRITE)

enum { POLL_MS = 20, LOST_AFTER_MS = WIRE_WALK_WAIT_MS * 3 / 5 };

typedef struct {
    HANDLE process;
    memory_regions *regions;
    _Atomic bool cancelled;
    _Atomic uint64_t asked_at_ms; /* 0 unless the thread is in a query, where it holds no lock */
} walk;

/* Returns an error's code. */
static DWORD WINAPI run_walk(void *context)
{
    walk *w = context;
    MEMORY_BASIC_INFORMATION region;
    for (char *at = NULL; !w->cancelled; at = (char *)region.BaseAddress + region.RegionSize) {
        w->asked_at_ms = GetTickCount64();
        bool found = VirtualQueryEx(w->process, at, &region, sizeof region);
        if (!atomic_exchange(&w->asked_at_ms, 0))
            Sleep(INFINITE); /* it is being terminated */
        if (!found)
            return GetLastError();
        PL_PUSH(*w->regions, region);
    }
    return ERROR_CANCELLED;
}

static bool is_signalled(HANDLE object)
{
    return WaitForSingleObject(object, 0) == WAIT_OBJECT_0;
}

/* Wine gives each query to one of the process's threads, and loses it if that is killed or has not
 * yet started. So the walk has a thread of its own, which can be terminated. */
static DWORD walk_in_thread(walk *w, HANDLE ending)
{
    HANDLE thread =
        CreateThread(NULL, STACK_BYTES, run_walk, w, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread)
        return GetLastError();
    while (WaitForSingleObject(thread, POLL_MS) == WAIT_TIMEOUT) {
        w->cancelled = is_signalled(ending);
        uint64_t asked_at_ms = w->asked_at_ms;
        if (asked_at_ms &&
            (GetTickCount64() - asked_at_ms > LOST_AFTER_MS || is_signalled(w->process)) &&
            atomic_compare_exchange_strong(&w->asked_at_ms, &asked_at_ms, 0))
            TerminateThread(thread, ERROR_TIMEOUT);
    }
    DWORD error = ERROR_TIMEOUT;
    GetExitCodeThread(thread, &error);
    CloseHandle(thread);
    return error;
}

bool address_space_list(HANDLE process, memory_regions *regions)
{
    DWORD id = GetProcessId(process), error = ERROR_CANCELLED;
    HANDLE ending = CreateEventW(NULL, TRUE, FALSE, wire_name_of(WIRE_ENDING_PREFIX, id).text);
    HANDLE mutex = CreateMutexW(NULL, FALSE, wire_name_of(WIRE_WALK_PREFIX, id).text);
    DWORD first = WaitForMultipleObjects(2, (HANDLE[]){ ending, mutex }, FALSE, WIRE_WALK_WAIT_MS);
    if (first != WAIT_OBJECT_0 && first != WAIT_TIMEOUT) {
        error = walk_in_thread(&(walk){ .process = process, .regions = regions }, ending);
        ReleaseMutex(mutex);
    }
    win32_close(mutex);
    win32_close(ending);
    SetLastError(error);
    return error == ERROR_INVALID_PARAMETER; /* as it is past the last address */
}

address_space address_space_of(HANDLE process)
{
    PL_AUTO memory_regions regions = { 0 };
    if (!address_space_list(process, &regions))
        return (address_space){ NAN, NAN, NAN };
    address_space sum = { 0 };
    const void *view = NULL;
    bool has_file = false;
    PL_EACH (region, regions) {
        sum.mappings += region->State != MEM_FREE && region->BaseAddress == region->AllocationBase;
        if (region->State != MEM_COMMIT)
            continue;
        if (region->Type == MEM_PRIVATE)
            sum.private_bytes += (double)region->RegionSize;
        if (region->Type != MEM_MAPPED || !(region->Protect & WRITABLE))
            continue;
        if (region->AllocationBase != view) {
            wchar_t name[8];
            view = region->AllocationBase;
            has_file = GetMappedFileNameW(process, region->AllocationBase, name, PL_COUNT(name));
        }
        sum.shared_bytes += has_file ? 0 : (double)region->RegionSize;
    }
    return sum;
}
