#include "probes/holders/marker/capture.h"

#include <stdio.h>

#include "probes/holders/protocol.h"
#include "probes/holders/windows/marker/process_image.h"
#include "store/base/os/system.h"

#define BYTES_AT_ONCE (4u << 20)
#define TICKS_PER_S 10000000ll

/* Windows ends no process for lack of memory. */
void capture_limit_self(void)
{
    SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    JOBOBJECT_BASIC_LIMIT_INFORMATION limits = {
        .LimitFlags = JOB_OBJECT_LIMIT_PROCESS_TIME,
        .PerProcessUserTimeLimit.QuadPart = HOLDERS_MAX_CPU_S * TICKS_PER_S,
    };
    HANDLE job = CreateJobObjectW(NULL, NULL);
    if (job && SetInformationJobObject(job, JobObjectBasicLimitInformation, &limits, sizeof limits))
        AssignProcessToJobObject(job, GetCurrentProcess());
}

static bool prepare(process_image *system, uint64_t limit_bytes, pl_error *err)
{
    system->process = OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE,
                                  system->probed->segment.pid);
    BOOL debugged = FALSE;
    if (!system->process)
        return win32_fail(err, "open it");
    if (CheckRemoteDebuggerPresent(system->process, &debugged) && debugged)
        return pl_fail(err, "a debugger is attached to it");
    if (!areas_read(system, err))
        return false;
    uint64_t bytes = 0, own = system->probed->header->private_bytes;
    PL_EACH (place, system->areas)
        bytes += place->end - place->start;
    MEMORYSTATUSEX machine = { .dwLength = sizeof machine };
    GlobalMemoryStatusEx(&machine);
    return capture_fits(bytes - PL_MIN(own, bytes), capture_count_blocks(system->probed),
                        limit_bytes, PL_MIN(machine.ullAvailPhys, machine.ullAvailPageFile), err);
}

/* A page that cannot be read stays zero. */
static void read_pages(HANDLE process, uint64_t address, char *into, uint64_t size, uint64_t step)
{
    for (uint64_t at = 0; at < size; at += step) {
        uint64_t part = PL_MIN(step, size - at);
        if (!ReadProcessMemory(process, (void *)(address + at), into + at, part, NULL) &&
            step > WIRE_PAGE)
            read_pages(process, address + at, into + at, part, WIRE_PAGE);
    }
}

static bool copy_wanted_areas(image *copy, pl_error *err)
{
    PL_EACH (place, copy->system->areas) {
        if (!place->wanted)
            continue;
        uint64_t size = place->end - place->start;
        char *bytes = VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
        if (!bytes)
            return win32_fail(err, "make room for a copy of it");
        read_pages(copy->system->process, place->start, bytes, size, BYTES_AT_ONCE);
        PL_PUSH(copy->runs, (image_run){ place->start, place->end, bytes });
    }
    return true;
}

static void add_block(void *context, uint64_t word, uint64_t key)
{
    image *copy = context;
    image_block block = { wire_word_address(word, key), word };
    areas_want(&copy->system->areas, block.address, block.address + block_size(&block));
    PL_PUSH(copy->blocks, block);
}

static bool early_block(const probed_process *process, uint32_t index, image_block *block)
{
    const wire_early_block *early =
        index < WIRE_MAX_EARLY_BLOCKS ? PROBED_ITEM(wire_early_block, process, early_blocks, index)
                                      : NULL;
    if (early)
        *block = (image_block){ early->address, PL_MAX(1, early->size % WIRE_SIZE_IN_PAGES) };
    return early;
}

static bool copy_paused(image *copy, pl_error *err)
{
    process_image *system = copy->system;
    if (system->probed->header->flags & (WIRE_STOPPED | WIRE_EXITING))
        return pl_fail(err, "the probe no longer records its blocks");
    if (!areas_read(system, err))
        return false;
    if (!probed_visit_shadow(system->probed, add_block, copy))
        return pl_fail(err, "its blocks cannot be listed");
    image_block early;
    for (uint32_t i = 0; early_block(system->probed, i, &early); i++)
        areas_want(&system->areas, early.address, early.address + block_size(&early));
    roots_find(copy);
    capture_resized_blocks(system->probed, copy);
    PL_EACH (root, copy->roots)
        areas_want(&system->areas, root->start, root->end);
    return copy_wanted_areas(copy, err) &&
           (transport_is_in_use(&system->probed->segment) || pl_fail(err, "it has ended"));
}

/* One whose place a later block has taken is gone. */
static void add_early_blocks(image *copy)
{
    PL_AUTO PL_LIST(image_block) kept = { 0 };
    image_block early;
    for (uint32_t i = 0; early_block(copy->system->probed, i, &early); i++) {
        size_t next = image_block_from(copy, early.address);
        if (next == copy->blocks.count ||
            copy->blocks.items[next].address >= early.address + block_size(&early))
            PL_PUSH(kept, early);
    }
    PL_EACH (block, kept)
        PL_PUSH(copy->blocks, *block);
    image_sort_blocks(copy);
}

/* The threads stay suspended if this process dies, so plateau must know. */
static void tell_paused(bool paused)
{
    printf("{\"paused\":%s}\n", paused ? "true" : "false");
    fflush(stdout);
}

/* Under Wine, a call about its memory would now never return. */
static void CALLBACK on_process_ended(void *unused, BOOLEAN timed_out)
{
    (void)unused, (void)timed_out;
    TerminateProcess(GetCurrentProcess(), 1);
}

bool capture_process(const probed_process *process, uint64_t limit_bytes, image *copy,
                     pl_error *err)
{
    process_image *system = copy->system = PL_NEW(process_image);
    system->probed = process;
    HANDLE watch;
    if (!RegisterWaitForSingleObject(&watch, (HANDLE)process->segment.handle, on_process_ended,
                                     NULL, INFINITE, WT_EXECUTEONLYONCE))
        return win32_fail(err, "follow it");
    if (!prepare(system, limit_bytes, err))
        return false;
    double from_s = os_time_s(OS_CLOCK_AWAKE);
    tell_paused(true);
    bool ok = threads_stop(process->segment.pid, &system->threads, err) && copy_paused(copy, err);
    threads_resume(&system->threads);
    tell_paused(false);
    UnregisterWait(watch);
    copy->pause_s = os_time_s(OS_CLOCK_AWAKE) - from_s;
    if (!ok)
        return false;
    image_sort_blocks(copy);
    add_early_blocks(copy);
    for (size_t i = 0; i < system->threads.count; i++)
        image_add_words(copy, ROOT_REGISTERS, (const uint64_t *)&system->threads.items[i].registers,
                        sizeof(CONTEXT) / IMAGE_WORD, i);
    return true;
}
