#include "probes/holders/windows/marker/process_image.h"

#include <psapi.h>

#include "probes/process/windows/address_space.h"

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
    PL_AUTO memory_regions regions = { 0 };
    if (!address_space_list(system->process, &regions))
        return win32_fail(err, "list its memory");
    const void *guarded = NULL;
    PL_EACH (region, regions) {
        uint64_t start = (uintptr_t)region->BaseAddress;
        if (may_hold_pointers(system->process, region))
            PL_PUSH(system->areas,
                    (area){ start, start + region->RegionSize, (uintptr_t)region->AllocationBase,
                            region->Type, .is_stack = region->AllocationBase == guarded });
        guarded = region->Protect & PAGE_GUARD ? region->AllocationBase : NULL;
    }
    return true;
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
