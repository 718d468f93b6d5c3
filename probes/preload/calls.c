#include "probes/preload/calls.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "probes/preload/lock.h"
#include "probes/preload/segment.h"
#include "probes/preload/settings.h"
#include "probes/wire/linux/doorbell_address.h"

/* The wait is in slices, and the doorbell shows between them whether the reader is still there. */
#define SLICE_NS 100000000
#define SLICES 20

static PER_PROCESS _Atomic bool introduced, has_rung;
static PER_PROCESS _Atomic uint32_t given_up_on; /* the latest call that went unanswered */

/* Raw system calls, since libc's would let the thread be cancelled here. The descriptor is closed
 * before the reader wakes, so no reading counts it. Returns false when nobody is listening. */
static bool ring(void)
{
    struct sockaddr_un address;
    socklen_t length = wire_doorbell_address(probe_header->doorbell, &address);
    int bell = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (bell < 0)
        return false;
    bool listening = syscall(SYS_connect, bell, &address, length) == 0 || errno == EAGAIN;
    syscall(SYS_close, bell);
    return listening;
}

/* In another network namespace, the launcher's doorbell is there only once it has found us. */
static bool reader_may_answer(void)
{
    bool listening = ring();
    has_rung |= listening;
    return listening || (settings.doorbell && !has_rung);
}

static bool is_answered(uint32_t call, uint32_t answered)
{
    return (int32_t)(answered - call) >= 0;
}

static bool post(const wire_call *call, uint32_t *number)
{
    wire_header *header = probe_header;
    if (!header->calls)
        header->calls = segment_take(WIRE_CALLS * sizeof *call, _Alignof(wire_call));
    if (!header->calls || header->posted - header->taken >= WIRE_CALLS) {
        probe_flag(WIRE_LOST_CALLS);
        return false;
    }
    ((wire_call *)segment_at(header->calls))[header->posted % WIRE_CALLS] = *call;
    *number = ++header->posted;
    return true;
}

/* Returns when the call is answered or the slice is over, whatever signals arrive. */
static bool wait_one_slice(uint32_t call)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + SLICE_NS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + SLICE_NS) % 1000000000;
    for (uint32_t answered; !is_answered(call, answered = probe_header->answered);)
        if (syscall(SYS_futex, &probe_header->answered, FUTEX_WAIT_BITSET, answered, &until, NULL,
                    FUTEX_BITSET_MATCH_ANY) != 0 &&
            errno != EINTR && errno != EAGAIN)
            return false;
    return true;
}

static void wait_for_answer(uint32_t call)
{
    /* A reader that is stopped costs the program one wait, not one for each call. */
    bool responsive = is_answered(given_up_on, probe_header->answered);
    for (int slice = 0; slice < SLICES && reader_may_answer() && responsive; slice++)
        if (wait_one_slice(call))
            return;
    if (responsive)
        given_up_on = call;
}

void calls_make(wire_call_kind kind, uint32_t heap, const char *level)
{
    wire_call call = { .kind = kind, .heap = heap };
    if (level)
        memcpy(call.level, level, strnlen(level, sizeof call.level - 1));
    if (!probe_header->doorbell || !lock_take())
        return;
    uint32_t number;
    bool posted = post(&call, &number);
    lock_release();
    int error = errno;
    if (posted)
        wait_for_answer(number);
    errno = error;
}

void calls_introduce(void)
{
    if (UNLIKELY(!probe_header->stamp) && !atomic_exchange(&introduced, true))
        calls_make(WIRE_CALL_NOTIFY, 0, NULL);
}
