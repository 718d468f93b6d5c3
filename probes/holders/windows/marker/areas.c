#include "probes/holders/windows/marker/process_image.h"

#include <psapi.h>

#define WRITABLE (PAGE_READWRITE | PAGE_WRITECOPY | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY)
#define NOT_TO_BE_READ (PAGE_NOACCESS | PAGE_GUARD | PAGE_NOCACHE | PAGE_WRITECOMBINE)

/* The probe's segment has addresses that hold nothing. */
static bool is_shared_memory(HANDLE process, void *view)
{
    wchar_t name[8];
    uint64_t first = 0;
    ReadProcessMemory(process, view, &first, sizeof first, NULL);
    return first != WIRE_MAGIC && !GetMappedFileNameW(process, view, name, PL_COUNT(name));
}

static bool may_hold_pointers(HANDLE process, const MEMORY_BASIC_INFORMATION *region)
{
    if (region->State != MEM_COMMIT || region->Protect & NOT_TO_BE_READ)
        return false;
    return region->Type == MEM_PRIVATE ||
           (region->Protect & WRITABLE &&
            (region->Type == MEM_IMAGE || is_shared_memory(process, region->AllocationBase)));
}

bool areas_read(process_image *system, pl_error *err)
{
    system->areas.count = 0;
    MEMORY_BASIC_INFORMATION region;
    const void *guarded = NULL;
    for (char *at = NULL; VirtualQueryEx(system->process, at, &region, sizeof region);
         at = (char *)region.BaseAddress + region.RegionSize) {
        uint64_t start = (uintptr_t)region.BaseAddress;
        if (may_hold_pointers(system->process, &region))
            PL_PUSH(system->areas,
                    (area){ start, start + region.RegionSize, (uintptr_t)region.AllocationBase,
                            region.Type, .is_stack = region.AllocationBase == guarded });
        guarded = region.Protect & PAGE_GUARD ? region.AllocationBase : NULL;
    }
    /* That is the error past the last address. */
    return GetLastError() == ERROR_INVALID_PARAMETER || win32_fail(err, "list its memory");
}

void areas_want(areas *list, uint64_t start, uint64_t end)
{
    size_t first = 0;
    for (size_t past = list->count; first < past;) {
        size_t middle = (first + past) / 2;
        if (list->items[middle].end <= start)
            first = middle + 1;
        else
            past = middle;
    }
    for (size_t i = first; i < list->count && list->items[i].start < end; i++)
        list->items[i].wanted = true;
}
