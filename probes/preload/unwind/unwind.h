/* The number of the call stack that led to a hook. */
#pragma once

#include "probes/preload/probe_state.h"
#include "probes/preload/stacks.h"

/* The hook's frame: the caller's frame pointer, then the return address. Valid while the hook runs.
 */
typedef const uintptr_t *call_site;
#define CALL_SITE ((call_site)__builtin_frame_address(0))

/* 0 where frames are laid out otherwise. Above the address there may be a signature. */
HOT uintptr_t unwind_return_address(call_site site)
{
#if defined(__x86_64__) || defined(__aarch64__)
    return site[1] & ((1ull << 48) - 1);
#else
    return 0;
#endif
}

#ifdef PLATEAU_FAST_UNWINDER
#include "probes/preload/unwind/memo.h"
/* Where on the stack this return address lies, or NULL. It works while nothing is recorded. */
const void *unwind_find_return(call_site site, uintptr_t address);
/* From the registers of a thread that a signal has interrupted. */
void unwind_interrupted(uintptr_t code, uintptr_t rsp, const void *rbp, stack_trace *trace);
#else
uint32_t unwind_stack(probe_thread *thread, call_site site);
#endif

HOT uint32_t unwind_if_wanted(probe_thread *thread, call_site site)
{
    return thread->with_stacks ? unwind_stack(thread, site) : WIRE_UNKNOWN_STACK;
}
