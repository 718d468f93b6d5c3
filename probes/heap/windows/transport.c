/* Named sections. */
#include "probes/heap/transport.h"

#include "probes/wire/windows/names.h"
#include "store/base/os/windows/win32.h"

/* The process's handle keeps its id, and so the section's name, from being given to another. */
typedef struct {
    wire_header *header;
    int pid;
    HANDLE process, answered;
} view;

static SRWLOCK lock;
static PL_LIST(view) views;

static HANDLE open_section(int pid)
{
    return OpenFileMappingW(FILE_MAP_WRITE, FALSE, wire_name_of(WIRE_SEGMENT_PREFIX, pid).text);
}

heap_segments transport_list_segments(const int *pids, size_t count)
{
    heap_segments found = { 0 };
    for (size_t i = 0; i < count; i++) {
        HANDLE section = open_section(pids[i]);
        if (section)
            PL_PUSH(found,
                    (heap_segment){ .id = pids[i], .pid = pids[i], .size = WIRE_SEGMENT_BYTES });
        win32_close(section);
    }
    return found;
}

/* A section goes with its last handle. */
void transport_remove_orphans(void)
{
}

/* The target can claim any page, committed or not. And Wine shows what one view has committed to
 * another only when that asks. */
static LONG CALLBACK commit_on_demand(EXCEPTION_POINTERS *exception)
{
    const EXCEPTION_RECORD *record = exception->ExceptionRecord;
    if (record->ExceptionCode != EXCEPTION_ACCESS_VIOLATION)
        return EXCEPTION_CONTINUE_SEARCH;
    uintptr_t address = record->ExceptionInformation[1];
    bool ours = false;
    AcquireSRWLockShared(&lock);
    PL_EACH (each, views)
        ours |= address - (uintptr_t)each->header < WIRE_SEGMENT_BYTES;
    ReleaseSRWLockShared(&lock);
    return ours && VirtualAlloc((void *)address, 1, MEM_COMMIT, PAGE_READWRITE)
               ? EXCEPTION_CONTINUE_EXECUTION
               : EXCEPTION_CONTINUE_SEARCH;
}

static void catch_faults(void)
{
    AddVectoredExceptionHandler(TRUE, commit_on_demand);
}

wire_header *transport_map(heap_segment *segment)
{
    static uv_once_t once = UV_ONCE_INIT;
    uv_once(&once, catch_faults);
    view made = { .pid = segment->pid,
                  .process = OpenProcess(SYNCHRONIZE | PROCESS_VM_READ, FALSE, segment->pid) };
    HANDLE section = made.process ? open_section(segment->pid) : NULL;
    made.header = section ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, segment->size) : NULL;
    win32_close(section);
    if (!made.header) {
        win32_close(made.process);
        return NULL;
    }
    made.answered =
        OpenEventW(EVENT_MODIFY_STATE, FALSE, wire_name_of(WIRE_ANSWER_PREFIX, segment->pid).text);
    segment->handle = (intptr_t)made.process;
    AcquireSRWLockExclusive(&lock);
    PL_PUSH(views, made);
    ReleaseSRWLockExclusive(&lock);
    return made.header;
}

void transport_unmap(const heap_segment *segment, wire_header *header)
{
    AcquireSRWLockExclusive(&lock);
    for (size_t i = views.count; i--;) {
        if (views.items[i].header == header) {
            win32_close(views.items[i].answered);
            views.items[i] = views.items[--views.count];
        }
    }
    ReleaseSRWLockExclusive(&lock);
    UnmapViewOfFile(header);
    CloseHandle((HANDLE)segment->handle);
}

bool transport_is_in_use(const heap_segment *segment)
{
    return WaitForSingleObject((HANDLE)segment->handle, 0) == WAIT_TIMEOUT;
}

/* That is what unlocking does to pages that are not locked. */
void transport_unload(wire_header *header, size_t size)
{
    VirtualUnlock(header, PL_MIN(size, header->shared_bytes));
}

void transport_wake(wire_header *header)
{
    AcquireSRWLockShared(&lock);
    PL_EACH (each, views)
        if (each->header == header && each->answered)
            SetEvent(each->answered);
    ReleaseSRWLockShared(&lock);
}

LONG NTAPI NtResumeProcess(HANDLE process);

void transport_resume(int pid)
{
    HANDLE process = OpenProcess(PROCESS_SUSPEND_RESUME, FALSE, pid);
    if (process)
        NtResumeProcess(process);
    win32_close(process);
}

int transport_memory_id(int pid)
{
    return pid;
}

bool transport_read_memory(int memory_id, uint64_t address, void *into, size_t size)
{
    bool read = false;
    AcquireSRWLockShared(&lock);
    PL_EACH (each, views)
        read = read || (each->pid == memory_id &&
                        ReadProcessMemory(each->process, (const void *)address, into, size, NULL));
    ReleaseSRWLockShared(&lock);
    return read;
}
