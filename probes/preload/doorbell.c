#include "probes/preload/doorbell.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "probes/preload/originals.h"
#include "probes/preload/settings.h"
#include "probes/wire/linux/doorbell_address.h"

static PER_PROCESS _Atomic bool has_rung;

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
    next.syscall(SYS_close, bell);
    return listening;
}

/* In another network namespace, the launcher's doorbell is there only once it has found us. */
bool doorbell_ring(void)
{
    bool listening = ring();
    has_rung |= listening;
    return listening || (settings.doorbell && !has_rung);
}

bool doorbell_wait_one_slice(uint32_t call)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + DOORBELL_SLICE_NS) / 1000000000;
    until.tv_nsec = (until.tv_nsec + DOORBELL_SLICE_NS) % 1000000000;
    for (uint32_t answered; !doorbell_is_answered(call, answered = probe_header->answered);)
        if (syscall(SYS_futex, &probe_header->answered, FUTEX_WAIT_BITSET, answered, &until, NULL,
                    FUTEX_BITSET_MATCH_ANY) != 0 &&
            errno != EINTR && errno != EAGAIN)
            return false;
    return true;
}
