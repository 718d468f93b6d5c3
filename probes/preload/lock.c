#include "probes/preload/lock.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "probes/preload/probe_state.h"

#define TIMEOUT_S 2

/* Once one waiter has given up, the others do not wait until the holder has released it. */
enum { FREE, HELD, CONTENDED, STUCK, CLOSED };

static PER_PROCESS _Atomic uint32_t lock;
static THREAD_LOCAL bool wanted_here;

static bool change(uint32_t from, uint32_t to)
{
    return atomic_compare_exchange_strong(&lock, &from, to);
}

static void wake(int waiters)
{
    int error = errno;
    syscall(SYS_futex, &lock, FUTEX_WAKE_PRIVATE, waiters);
    errno = error;
}

static bool wait_for_lock(void)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += TIMEOUT_S;
    while (!change(FREE, CONTENDED)) {
        if (lock >= STUCK)
            return false;
        change(HELD, CONTENDED);
        long result = syscall(SYS_futex, &lock, FUTEX_WAIT_BITSET_PRIVATE, CONTENDED, &deadline,
                              NULL, FUTEX_BITSET_MATCH_ANY);
        if (result != 0 && errno == ETIMEDOUT && change(CONTENDED, STUCK))
            wake(INT32_MAX);
    }
    return true;
}

bool lock_take(void)
{
    if (!wanted_here) { /* else this is a signal handler */
        wanted_here = true;
        if (LIKELY(change(FREE, HELD)))
            return true;
        int error = errno;
        bool taken = wait_for_lock();
        errno = error;
        if (taken)
            return true;
        wanted_here = false;
    }
    if (lock != CLOSED)
        probe_flag(WIRE_LOST_LOCK);
    return false;
}

void lock_close(void)
{
    lock = CLOSED;
    wake(INT32_MAX);
    wanted_here = false;
}

void lock_release(void)
{
    if (atomic_exchange(&lock, FREE) != HELD)
        wake(1);
    wanted_here = false;
}
