/* A named section, which lasts for as long as the process or its reader has it open. */
#include "probes/preload/segment.h"

#include "probes/preload/windows/nt.h"
#include "probes/wire/windows/names.h"

#define COMMIT_STEP (64u << 10)

static size_t used_bytes = sizeof(wire_header), open_bytes;

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static bool open_up_to(wire_header *header, size_t end)
{
    end = round_up(end, COMMIT_STEP);
    if (end > WIRE_SEGMENT_BYTES ||
        NtAllocateVirtualMemory(THIS_PROCESS, &(void *){ (char *)header + open_bytes }, 0,
                                &(SIZE_T){ end - open_bytes }, MEM_COMMIT, PAGE_READWRITE) < 0)
        return false;
    header->shared_bytes = open_bytes = end;
    return true;
}

bool segment_create(void)
{
    HANDLE section = CreateFileMappingW(
        INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE | SEC_RESERVE, 0, WIRE_SEGMENT_BYTES,
        wire_name_of(WIRE_SEGMENT_PREFIX, GetCurrentProcessId()).text);
    wire_header *header = section && GetLastError() != ERROR_ALREADY_EXISTS
                              ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, 0)
                              : NULL;
    if (!header || !open_up_to(header, used_bytes))
        return false;
    header->mappings = 1;
    probe_header = header;
    return true;
}

wire_offset segment_take(size_t size, size_t alignment)
{
    size_t start = round_up(used_bytes, alignment);
    if (start + size > open_bytes && !open_up_to(probe_header, start + size))
        return 0;
    used_bytes = start + size;
    return start;
}
