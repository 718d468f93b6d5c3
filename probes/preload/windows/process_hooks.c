/* The start of a child, and the process's own end. */
#include "probes/preload/unwind/unwind.h"
#include "probes/preload/windows/nt.h"
#include "probes/preload/windows/start.h"
#include "probes/wire/windows/names.h"

#define THREAD_SUSPENDED 1

static NTSTATUS(NTAPI *next_create)(HANDLE *, HANDLE *, ACCESS_MASK, ACCESS_MASK, void *, void *,
                                    ULONG, ULONG, void *, void *, void *);
static void(NTAPI *next_exit)(NTSTATUS);
static NTSTATUS(NTAPI *next_terminate)(HANDLE, NTSTATUS);
static HANDLE ending, walk_mutex;

static NTSTATUS NTAPI on_create(HANDLE *process, HANDLE *thread, ACCESS_MASK process_access,
                                ACCESS_MASK thread_access, void *process_attributes,
                                void *thread_attributes, ULONG process_flags, ULONG thread_flags,
                                void *parameters, void *results, void *attributes)
{
    NTSTATUS status = next_create(process, thread, process_access, thread_access,
                                  process_attributes, thread_attributes, process_flags,
                                  thread_flags, parameters, results, attributes);
    if (status < 0)
        return status;
    handles_add(*process, WIRE_PROCESS, CALL_SITE);
    handles_add(*thread, WIRE_THREAD, CALL_SITE);
    if (thread_flags & THREAD_SUSPENDED) { /* as it is for every call of CreateProcess */
        DWORD error = GetLastError();
        wire_inject(*process, &probe_settings);
        SetLastError(error);
    }
    return status;
}

/* Windows now ends the other threads wherever they are, perhaps holding the probe's lock, and then
 * lets the DLLs clean up. */
static void NTAPI on_exit_process(NTSTATUS status)
{
    probe_freeze();
    next_exit(status);
}

/* Without a process, it ends the caller's other threads and returns. */
static NTSTATUS NTAPI on_terminate(HANDLE process, NTSTATUS status)
{
    if (process == THIS_PROCESS)
        crashes_note_end(status);
    if (!process || process == THIS_PROCESS) {
        NtSetEvent(ending, NULL);
        NtWaitForSingleObject(walk_mutex, FALSE,
                              &(LARGE_INTEGER){ .QuadPart = -WIRE_WALK_WAIT_MS * TICKS_PER_MS });
    }
    return next_terminate(process, status);
}

void process_hooks_start(void)
{
    DWORD id = GetCurrentProcessId();
    ending = CreateEventW(NULL, TRUE, FALSE, wire_name_of(WIRE_ENDING_PREFIX, id).text);
    walk_mutex = CreateMutexW(NULL, FALSE, wire_name_of(WIRE_WALK_PREFIX, id).text);
}

const hook process_hooks[] = {
    { "NtCreateUserProcess", on_create, &next_create, false },
    { "RtlExitUserProcess", on_exit_process, &next_exit, false },
    { "NtTerminateProcess", on_terminate, &next_terminate, false },
    { 0 },
};
