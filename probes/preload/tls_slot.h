/* The part of probe_state.h that is Windows's own. */
#pragma once

#include <stdint.h>

#define EXPORTED __declspec(dllexport)
#define PER_PROCESS /* there is no fork */

/* The compiler's thread-local variables allocate. One of the first 64 TLS slots, which lie in the
 * thread's own block, does not. */
extern uintptr_t probe_slot_offset;

static inline void *nt_thread_block(void)
{
    void *block;
    __asm__("mov %%gs:0x30, %0" : "=r"(block));
    return block;
}

#define probe_self (*(probe_thread **)((char *)nt_thread_block() + probe_slot_offset))
