/* Which memory a stack walk may read. Both keep errno. */
#pragma once

#include "probes/preload/probe_state.h"

HOT uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)WIRE_PAGE;
}

bool page_is_readable(uintptr_t page);
/* Extends the thread's stack_low and stack_high to a frame, if that lies on its own stack. */
void find_own_stack(probe_thread *thread, uintptr_t frame);
