#include "probes/process/windows/process_list.h"

#include <winternl.h>

#define LENGTH_MISMATCH ((NTSTATUS)0xC0000004)
enum { FIRST_ANSWER_BYTES = 64 << 10, LARGEST_ANSWER_BYTES = 256 << 20 };
enum { THREAD_WAITING = 5, WAIT_SUSPENDED = 5 };

/* What follows a process in the list, for each of its threads. */
typedef struct {
    LARGE_INTEGER times[3];
    ULONG wait_time;
    void *start;
    HANDLE process, thread;
    LONG priority, base_priority;
    ULONG context_switches, state, wait_reason;
} system_thread;

static bool query(int kind, void **answer, ULONG *size)
{
    NTSTATUS status = LENGTH_MISMATCH;
    for (ULONG wanted = PL_MAX(*size, FIRST_ANSWER_BYTES);
         status == LENGTH_MISMATCH && wanted <= LARGEST_ANSWER_BYTES; wanted *= 2) {
        *answer = pl_resize(*answer, *size = wanted, 1);
        status = NtQuerySystemInformation(kind, *answer, *size, NULL);
    }
    return status >= 0;
}

static listed_process describe(const SYSTEM_PROCESS_INFORMATION *entry)
{
    const system_thread *threads = (const system_thread *)(entry + 1);
    bool suspended = entry->NumberOfThreads, busy = false;
    for (ULONG i = 0; i < entry->NumberOfThreads; i++) {
        busy |= threads[i].state && threads[i].state != THREAD_WAITING; /* Wine gives 0 */
        suspended &= threads[i].state == THREAD_WAITING && threads[i].wait_reason == WAIT_SUSPENDED;
    }
    FILETIME created = { entry->CreateTime.LowPart, entry->CreateTime.HighPart };
    return (listed_process){ HandleToULong(entry->UniqueProcessId),
                             HandleToULong(entry->InheritedFromUniqueProcessId),
                             win32_unix_time(created),
                             entry->NumberOfThreads,
                             entry->HandleCount,
                             suspended,
                             busy,
                             entry->ImageName.Buffer ? entry->ImageName.Buffer : L"" };
}

bool process_list_refresh(process_list *list)
{
    list->processes.count = 0;
    if (!query(SystemProcessInformation, &list->answer, &list->answer_size))
        return false;
    for (const SYSTEM_PROCESS_INFORMATION *entry = list->answer;;
         entry = (const void *)((const char *)entry + entry->NextEntryOffset)) {
        if (entry->NumberOfThreads) /* else it has ended, and somebody holds a handle to it */
            PL_PUSH(list->processes, describe(entry));
        if (!entry->NextEntryOffset)
            return true;
    }
}

const listed_process *process_list_find(const process_list *list, DWORD id)
{
    PL_EACH (process, list->processes)
        if (process->id == id)
            return process;
    return NULL;
}

const listed_process *process_list_parent(const process_list *list, const listed_process *child)
{
    const listed_process *parent = process_list_find(list, child->parent);
    return parent && parent != child && parent->created_at <= child->created_at ? parent : NULL;
}

void process_list_clear(process_list *list)
{
    free(list->processes.items);
    free(list->answer);
    *list = (process_list){ 0 };
}
