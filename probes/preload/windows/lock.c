/* Only a thread that is marked busy takes it, so none can wait for itself. */
#include "probes/preload/lock.h"

#include "probes/preload/probe_state.h"
#include "probes/preload/windows/nt.h"

/* In slices, so that a pause of the whole process counts for just one. */
#define SLICE_MS 250
#define SLICES 8
#define SPINS 100

/* Once one waiter has given up, the others do not wait until the holder has released it. */
enum { FREE, HELD, CONTENDED, STUCK };

static _Atomic uint32_t lock;

static bool change(uint32_t from, uint32_t to)
{
    return atomic_compare_exchange_strong(&lock, &from, to);
}

static bool wait_for_lock(void)
{
    for (int i = 0; i < SPINS; i++) {
        if (lock == FREE && change(FREE, HELD))
            return true;
        YieldProcessor();
    }
    for (int timeouts = 0; !change(FREE, CONTENDED);) {
        if (lock == STUCK || !probe_is_recording())
            return false;
        change(HELD, CONTENDED);
        NTSTATUS status =
            RtlWaitOnAddress(&lock, &(uint32_t){ CONTENDED }, sizeof lock,
                             &(LARGE_INTEGER){ .QuadPart = -SLICE_MS * TICKS_PER_MS });
        timeouts = status == STATUS_TIMEOUT ? timeouts + 1 : 0;
        if (timeouts >= SLICES && change(CONTENDED, STUCK))
            RtlWakeAddressAll(&lock);
    }
    return true;
}

bool lock_take(void)
{
    if (LIKELY(change(FREE, HELD)) || wait_for_lock())
        return true;
    if (probe_is_recording())
        probe_flag(WIRE_LOST_LOCK);
    return false;
}

void lock_release(void)
{
    if (atomic_exchange(&lock, FREE) != HELD)
        RtlWakeAddressSingle(&lock);
}
