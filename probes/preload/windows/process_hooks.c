/* The start of a child, and the process's own end. */
#include "probes/preload/unwind/unwind.h"
#include "probes/preload/windows/nt.h"
#include "probes/preload/windows/start.h"

#define THREAD_SUSPENDED 1

static NTSTATUS(NTAPI *next_create)(HANDLE *, HANDLE *, ACCESS_MASK, ACCESS_MASK, void *, void *,
                                    ULONG, ULONG, void *, void *, void *);
static void(NTAPI *next_exit)(NTSTATUS);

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

const hook process_hooks[] = {
    { "NtCreateUserProcess", on_create, &next_create, false },
    { "RtlExitUserProcess", on_exit_process, &next_exit, false },
    { 0 },
};
