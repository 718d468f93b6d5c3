#include "probes/preload/unwind/stack_bounds.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DEEPEST_STACK_BYTES (16u << 20)

extern void *__libc_stack_end;

/* The kernel reads the mask before it rejects the request, and changes nothing. */
bool page_is_readable(uintptr_t page)
{
    int error = errno;
    bool readable = syscall(SYS_rt_sigprocmask, -1, page, NULL, 8) != 0 && errno == EINVAL;
    errno = error;
    return readable;
}

/* A thread's own stack is whatever is readable without a gap from its top down. glibc keeps the
 * thread's descriptor at that top, except for the first thread. */
void find_own_stack(probe_thread *thread, uintptr_t frame)
{
    if (!thread->stack_high) {
        uintptr_t top = (uintptr_t)__libc_stack_end;
        if (top - frame > DEEPEST_STACK_BYTES)
            top = pthread_self();
        thread->stack_low = thread->stack_high = page_of(top) + WIRE_PAGE;
        thread->stack_floor = thread->stack_high - DEEPEST_STACK_BYTES;
    }
    while (frame < thread->stack_low && frame >= thread->stack_floor) {
        if (page_is_readable(thread->stack_low - WIRE_PAGE))
            thread->stack_low -= WIRE_PAGE;
        else
            thread->stack_floor = thread->stack_low;
    }
}
