/* The probe's state within its process and each thread, and the way into it. */
#pragma once

#include <sys/types.h>

#include "probes/wire/wire.h"

#define HOT static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define START_FIRST 101 /* a constructor's priority */

#ifdef _WIN32
#include "probes/preload/tls_slot.h"
#else
#define EXPORTED __attribute__((visibility("default")))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
/* A variable that the kernel zeroes in the child of any kind of fork. The child thus starts afresh:
 * no lock is held, no counter is its parent's, and the blocks it inherited are unknown to it. */
#define PER_PROCESS __attribute__((section(".bss.per_process")))
extern THREAD_LOCAL struct probe_thread *probe_self;
#endif

/* A thread's cache of whole stack walks; see unwind/memo.h. */
typedef struct {
    struct memo_hint *hints;
    char *walks;
    uint32_t hint_mask, size, used;
} memo;

/* A call site; see unwind/gates.h. */
#define GATE_SLOT_BITS 12
typedef struct {
    uint64_t key;
    wire_counter *counter; /* this thread's, of `stack` */
    uint32_t closed_in;    /* the latest period in which it closed, plus 1 */
    uint32_t stack;        /* the one in use; the other differs in the lowest bit */
    uint32_t seen_in;      /* as closed_in, for `walks` */
    uint16_t walks, lifetime_walks;
} gate;

typedef struct probe_thread {
    _Alignas(128) _Atomic bool ready; /* cleared to send the thread through probe_enter_slowly */
    volatile bool busy;               /* it is within a hook */
    bool with_stacks, may_gate, fine_keys;
    bool allocated_much; /* in the period before this one */
    pid_t id;
    uint32_t period, allocations_before, gate_mask;
    gate *gates; /* never NULL */
    wire_thread *shared;
    wire_header *header;
    memo memo;
    void *scratch;
    uintptr_t stack_low, stack_high, stack_floor; /* what is known to be readable */
} probe_thread;

extern wire_header *probe_header; /* NULL until this process is being recorded */

probe_thread *probe_enter_slowly(void);

/* NULL when probe_enter has more to do. The thread is marked busy before it is found ready, so that
 * whoever clears `ready` can wait for it. */
HOT probe_thread *probe_try_enter(void)
{
    probe_thread *thread = probe_self;
    if (UNLIKELY(!thread || thread->busy))
        return NULL;
    thread->busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    if (LIKELY(atomic_load_explicit(&thread->ready, memory_order_relaxed)))
        return thread;
    thread->busy = false;
    return NULL;
}

/* NULL when this call is not to be recorded: it comes from within another, or the probe is off. */
HOT probe_thread *probe_enter(void)
{
    probe_thread *thread = probe_try_enter();
    return LIKELY(thread) ? thread : probe_enter_slowly();
}

HOT void probe_leave(probe_thread *thread)
{
    atomic_signal_fence(memory_order_seq_cst);
    thread->busy = false;
}

bool probe_is_recording(void);
/* Whether it may still record here or in a forked child, and so may make system calls. */
bool probe_is_enabled(void);
/* The child of a vfork runs in its parent's memory, and must not change anything there. */
bool probe_is_in_vfork(void);
uint64_t probe_now_ns(void); /* monotonic and coarse */
void probe_flag(uint32_t wire_flags);
/* Makes every thread forget its walks before it next allocates. Needs the lock. */
void probe_forget_walks(void);
/* Stops recording, so that what the process frees on its way out stays counted. */
void probe_freeze(void);
/* Stops recording, in forked children too: from now on any system call may be fatal. */
void probe_enter_sandbox(void);
/* Stops recording likewise, and waits a bounded time for the threads that are within hooks. True
 * for the one caller that may then unmap the probe's private memory. Not from within a hook. */
bool probe_stop_for_good(void);
