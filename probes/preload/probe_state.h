/* The probe's state within its process and each thread, and the way into it. */
#pragma once

#include <sys/types.h>

#include "probes/wire/wire.h"

#define EXPORTED __attribute__((visibility("default")))
#define HOT static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* A variable that the kernel zeroes in the child of any kind of fork. The child thus starts afresh:
 * no lock is held, no counter is its parent's, and the blocks it inherited are unknown to it. */
#define PER_PROCESS __attribute__((section(".bss.per_process")))

/* A thread's cache of whole stack walks; see unwind/memo.h. */
typedef struct {
    struct memo_hint *hints;
    char *walks;
    uint32_t hint_mask, size, used;
} memo;

typedef struct {
    _Alignas(128) _Atomic bool ready; /* cleared to send the thread through probe_enter_slowly */
    volatile bool busy;               /* it is within a hook */
    bool with_stacks, fine_keys;
    pid_t id;
    wire_thread *shared;
    wire_header *header;
    memo memo;
    uintptr_t stack_low, stack_high, stack_floor; /* what is known to be readable */
} probe_thread;

extern THREAD_LOCAL probe_thread *probe_self;
extern wire_header *probe_header; /* NULL until this process is being recorded */

probe_thread *probe_enter_slowly(void);

/* NULL when this call is not to be recorded: it comes from within another, or the probe is off. */
HOT probe_thread *probe_enter(void)
{
    probe_thread *thread = probe_self;
    if (UNLIKELY(!thread || !atomic_load_explicit(&thread->ready, memory_order_relaxed) ||
                 thread->busy))
        return probe_enter_slowly();
    thread->busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    return thread;
}

HOT void probe_leave(probe_thread *thread)
{
    atomic_signal_fence(memory_order_seq_cst);
    thread->busy = false;
}

bool probe_is_recording(void);
void probe_flag(uint32_t wire_flags);
/* Makes every thread forget its walks before it next allocates. Needs the lock. */
void probe_forget_walks(void);
/* Stops recording, so that what the process frees on its way out stays counted. */
void probe_freeze(void);
/* Stops recording, in forked children too: from now on any system call may be fatal. */
void probe_enter_sandbox(void);
