/* Calls to the reader, if there is one. Each waits a bounded time for its answer, without the lock,
 * and keeps errno. */
#pragma once

#include "probes/preload/probe_state.h"

void calls_make(wire_call_kind kind, uint32_t heap, const char *level);
/* Makes sure, once, that the launcher has attached: the process may not last until a reading. */
void calls_introduce(void);
