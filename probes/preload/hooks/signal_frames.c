#include "probes/preload/hooks/signal_frames.h"

#include <sys/syscall.h>

#include "probes/preload/originals.h"
#include "probes/preload/unwind/unwind.h"

#ifdef PLATEAU_FAST_UNWINDER

enum { NEW_STACK_BYTES = 128 << 10 };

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

static void search_stack(const search *s)
{
    struct sigaction action; /* libc gives every action the same restorer */
    if (next.sigaction(SIGSEGV, NULL, &action) != 0 || !action.sa_restorer)
        return;
    const signal_frame *frame = unwind_find_return(s->site, (uintptr_t)action.sa_restorer);
    if (!frame)
        return;
    /* A handler from signal() gets no siginfo, but blocks its own signal and no other. */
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

void signal_frames_find(signal_callback *found)
{
    (void)found;
}

void signal_frames_trace(const signal_frame *frame, stack_trace *trace)
{
    (void)frame, (void)trace;
}

#endif
