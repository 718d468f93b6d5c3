/* Wakes the reader, and waits for it. */
#pragma once

#include "probes/preload/probe_state.h"

#define DOORBELL_SLICE_NS 100000000

HOT bool doorbell_is_answered(uint32_t call, uint32_t answered)
{
    return (int32_t)(answered - call) >= 0;
}

bool doorbell_ring(void); /* false when no answer can come */
/* Returns when the call is answered or the slice is over, whatever signals arrive. */
bool doorbell_wait_one_slice(uint32_t call);
