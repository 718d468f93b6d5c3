#include "probes/process/windows/address_space.h"

#include <math.h>
#include <psapi.h>

#define WRITABLE (PAGE_READWRITE | PAGE_EXECUTE_READWRITE)

address_space address_space_of(HANDLE process)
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
