/* The number of the call stack that led to a hook. */
#pragma once

#include "probes/preload/probe_state.h"

typedef const uintptr_t *call_site;

#ifdef PLATEAU_FAST_UNWINDER
/* The hook's frame: the caller's rbp, then the return address. Valid while the hook runs. */
#define CALL_SITE ((call_site)__builtin_frame_address(0))
#include "probes/preload/unwind/memo.h"
#else
#define CALL_SITE NULL
uint32_t unwind_stack(probe_thread *thread, call_site site);
#endif

HOT uint32_t unwind_if_wanted(probe_thread *thread, call_site site)
{
    return thread->with_stacks ? unwind_stack(thread, site) : WIRE_UNKNOWN_STACK;
}
