#include "probes/preload/doorbell.h"

#include "probes/preload/windows/nt.h"
#include "probes/preload/windows/start.h"
#include "probes/wire/windows/names.h"

/* The event wakes one waiter. Any others look again this often. */
#define POLL_MS 10

static HANDLE answered;

bool doorbell_start(void)
{
    answered = CreateEventW(NULL, FALSE, FALSE,
                            wire_name_of(WIRE_ANSWER_PREFIX, GetCurrentProcessId()).text);
    return answered;
}

bool doorbell_ring(void)
{
    DWORD error = GetLastError();
    HANDLE bell =
        CreateFileW(wire_name_of(WIRE_DOORBELL_PREFIX, probe_header->doorbell).text, GENERIC_WRITE,
                    0, NULL, OPEN_EXISTING, SECURITY_SQOS_PRESENT | SECURITY_ANONYMOUS, NULL);
    bool listening = bell != INVALID_HANDLE_VALUE || GetLastError() == ERROR_PIPE_BUSY;
    if (bell != INVALID_HANDLE_VALUE)
        CloseHandle(bell);
    SetLastError(error);
    return listening;
}

bool doorbell_wait_one_slice(uint32_t call)
{
    uint64_t until_ns = probe_now_ns() + DOORBELL_SLICE_NS;
    while (!doorbell_is_answered(call, probe_header->answered))
        if (probe_now_ns() > until_ns ||
            NtWaitForSingleObject(answered, FALSE,
                                  &(LARGE_INTEGER){ .QuadPart = -POLL_MS * TICKS_PER_MS }) < 0)
            return false;
    return true;
}
