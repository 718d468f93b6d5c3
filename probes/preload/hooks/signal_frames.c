#include "probes/preload/hooks/signal_frames.h"

#include <sys/syscall.h>

#include "probes/preload/originals.h"
#include "probes/preload/unwind/unwind.h"

#ifdef PLATEAU_FAST_UNWINDER

enum { NEW_STACK_BYTES = 128 << 10, SCANNED_BYTES = 1 << 20, USER_CODE_SEGMENT = 0x33 };

/* The kernel's rt_sigframe. A handler's return address is its first member. */
struct signal_frame {
    uintptr_t restorer, flags, link;
    stack_t stack;
    mcontext_t registers;
    uint64_t blocked_before;
    siginfo_t info; /* left as it was, unless the handler has SA_SIGINFO */
};

typedef struct {
    call_site site;
    signal_callback *found;
    uint64_t blocked;
} search;

extern void *__libc_stack_end;
static _Atomic uintptr_t restorer; /* libc gives every action the same */

void signal_frames_prepare(int number)
{
    struct sigaction action;
    if (!restorer && next.sigaction(number, NULL, &action) == 0)
        restorer = (uintptr_t)action.sa_restorer;
}

/* Most exits are from the first thread's stack, and must make no system call: a filter that was
 * installed past libc could make it fatal. */
static bool may_be_in_handler(const uintptr_t *word)
{
    const void *top = __libc_stack_end;
    if ((uintptr_t)top - (uintptr_t)word > SCANNED_BYTES)
        return true;
    for (const signal_frame *frame; (const void *)((frame = (const void *)word) + 1) <= top; word++)
        if (*word == restorer && (uint16_t)frame->registers.gregs[REG_CSGSFS] == USER_CODE_SEGMENT)
            return true;
    return false;
}

static void search_stack(const search *s)
{
    const signal_frame *frame = unwind_find_return(s->site, restorer);
    if (!frame)
        return;
    /* A handler from sigset() gets no siginfo, but blocks its own signal and no other. */
    uint64_t added = s->blocked & ~frame->blocked_before;
    int alone = __builtin_popcountll(added) == 1 ? __builtin_ctzll(added) + 1 : 0;
    if (!alone || alone == frame->info.si_signo)
        s->found(frame->info.si_signo, frame);
}

/* clang-format off */
__asm__(".pushsection .text\n"
        "call_with_stack_at:\n"
        "    push %rbp\n"
        "    mov %rsp, %rbp\n"
        "    mov %rdx, %rsp\n"
        "    call *%rsi\n"
        "    leave\n"
        "    ret\n"
        ".popsection");
/* clang-format on */
__attribute__((visibility("hidden"))) void
call_with_stack_at(const search *s, void (*function)(const search *), char *top);

/* Signals are blocked, or the kernel would put another frame over those on the alternate stack. */
void signal_frames_find(signal_callback *found)
{
    if (!restorer || !may_be_in_handler(__builtin_frame_address(0)))
        return;
    char *stack = next.mmap(NULL, NEW_STACK_BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED)
        return;
    search s = { CALL_SITE, found, 0 };
    next.syscall(SYS_rt_sigprocmask, SIG_SETMASK, &(uint64_t){ UINT64_MAX }, &s.blocked,
                 sizeof s.blocked);
    call_with_stack_at(&s, search_stack, stack + NEW_STACK_BYTES);
    next.syscall(SYS_rt_sigprocmask, SIG_SETMASK, &s.blocked, NULL, sizeof s.blocked);
    next.munmap(stack, NEW_STACK_BYTES);
}

void signal_frames_trace(const signal_frame *frame, stack_trace *trace)
{
    const greg_t *registers = frame->registers.gregs;
    unwind_interrupted(registers[REG_RIP], registers[REG_RSP], &registers[REG_RBP], trace);
}

#else

void signal_frames_prepare(int number)
{
    (void)number;
}

void signal_frames_find(signal_callback *found)
{
    (void)found;
}

void signal_frames_trace(const signal_frame *frame, stack_trace *trace)
{
    (void)frame, (void)trace;
}

#endif
