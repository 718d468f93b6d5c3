/* Each thread is suspended once and resumed once, so one that the program has suspended stays so.
 */
#include "probes/holders/windows/marker/process_image.h"

#include <tlhelp32.h>
#include <winternl.h>

#define ACCESS (SYNCHRONIZE | THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION)
enum { MOST_PASSES = 100, ENDING_MS = 1000 };

typedef struct {
    NTSTATUS status;
    void *block;
    CLIENT_ID id;
    ULONG_PTR affinity;
    LONG priorities[2];
} thread_basics;

/* A suspension is only asked for. The call for the registers waits until it has happened. */
static bool stop(DWORD pid, stopped_thread *thread)
{
    HANDLE handle = OpenThread(ACCESS, FALSE, thread->id);
    if (!handle)
        return GetLastError() == ERROR_INVALID_PARAMETER; /* it has ended */
    if (GetProcessIdOfThread(handle) != pid)
        return true;
    if (SuspendThread(handle) != (DWORD)-1)
        thread->handle = handle;
    thread->registers.ContextFlags = CONTEXT_FULL;
    thread_basics basics;
    if (!thread->handle || !GetThreadContext(handle, &thread->registers) ||
        NtQueryInformationThread(handle, ThreadBasicInformation, &basics, sizeof basics, NULL) < 0)
        return WaitForSingleObject(handle, ENDING_MS) == WAIT_OBJECT_0;
    thread->block = (uintptr_t)basics.block;
    return true;
}

static bool is_known(const stopped_threads *threads, DWORD id)
{
    PL_EACH (thread, *threads)
        if (thread->id == id)
            return true;
    return false;
}

static bool stop_new_threads(DWORD pid, stopped_threads *threads)
{
    HANDLE list = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 entry = { .dwSize = sizeof entry };
    bool ok = Thread32First(list, &entry);
    for (bool more = ok; ok && more; more = Thread32Next(list, &entry)) {
        if (entry.th32OwnerProcessID != pid || is_known(threads, entry.th32ThreadID))
            continue;
        PL_PUSH(*threads, (stopped_thread){ .id = entry.th32ThreadID });
        ok = stop(pid, &PL_LAST(*threads));
    }
    win32_close(list);
    return ok;
}

bool threads_stop(DWORD pid, stopped_threads *threads, pl_error *err)
{
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        size_t before = threads->count;
        if (!stop_new_threads(pid, threads))
            return pl_fail(err, "one of its threads cannot be paused");
        if (threads->count == before)
            return true;
    }
    return pl_fail(err, "it starts threads faster than they can be paused");
}

void threads_resume(const stopped_threads *threads)
{
    PL_EACH (thread, *threads)
        if (thread->handle)
            ResumeThread(thread->handle);
}
