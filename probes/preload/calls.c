#include "probes/preload/calls.h"

#include <errno.h>
#include <string.h>

#include "probes/preload/doorbell.h"
#include "probes/preload/lock.h"
#include "probes/preload/segment.h"

/* The wait is in slices, and the doorbell shows between them whether the reader is still there. */
#define SLICES 20

static PER_PROCESS _Atomic bool introduced;
static PER_PROCESS _Atomic uint32_t given_up_on; /* the latest call that went unanswered */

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

static void wait_for_answer(uint32_t call)
{
    /* A reader that is stopped costs the program one wait, not one for each call. */
    bool responsive = doorbell_is_answered(given_up_on, probe_header->answered);
    for (int slice = 0; slice < SLICES && doorbell_ring() && responsive; slice++)
        if (doorbell_wait_one_slice(call))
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
