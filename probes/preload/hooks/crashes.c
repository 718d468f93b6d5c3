/* Tells the reader of a crash, with its stack. A handler stands in for the default action of each
 * fatal signal, and then lets that action happen. The program never sees it: a handler of its own
 * replaces ours, and asking for the current one gives SIG_DFL. */
#include "probes/preload/hooks/crashes.h"

#include <sys/syscall.h>
#include <unwind.h>

#include "probes/preload/calls.h"
#include "probes/preload/originals.h"
#include "probes/preload/settings.h"
#include "probes/preload/stacks.h"

static const char *const names[] = {
    [SIGSEGV] = "SIGSEGV", [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",
    [SIGFPE] = "SIGFPE",   [SIGILL] = "SIGILL",   [SIGTRAP] = "SIGTRAP",
};

#define SIGNALS ((int)(sizeof names / sizeof names[0]))

/* On the stack of the thread that has crashed. */
typedef struct {
    int number;
    siginfo_t *info;
    bool past_handler, reported;
    stack_trace trace;
} crash;

static _Atomic bool watching; /* inherited across fork, as the handlers are */
static THREAD_LOCAL crash *volatile under_way;

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *context)
{
    crash *c = context;
    int was_interrupted = 0;
    uintptr_t code = _Unwind_GetIPInfo(frame, &was_interrupted);
    c->past_handler |= was_interrupted;
    if (!c->past_handler)
        return _URC_NO_REASON;
    /* Readers take each address for a return address, which follows its instruction. */
    return code && stacks_add_frame(&c->trace, stacks_rule(code + !!was_interrupted))
               ? _URC_NO_REASON
               : _URC_END_OF_STACK;
}

/* A forked child has no segment until it first enters the probe. */
static bool can_report(void)
{
    if (!probe_is_enabled() || probe_is_in_vfork())
        return false;
    probe_thread *thread = probe_enter();
    if (thread)
        probe_leave(thread);
    return probe_header && probe_header->magic && probe_header->doorbell;
}

/* With the original siginfo, and if blocked first, at the original place: the core is unchanged. */
static void die(const crash *c, bool on_return)
{
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, c->number);
    sigprocmask(on_return ? SIG_BLOCK : SIG_UNBLOCK, &own, NULL);
    next.sigaction(c->number, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
    if (next.syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), c->number, c->info) != 0)
        raise(c->number);
}

/* The walk of a smashed stack can fault in turn. The first crash is then reported as far as it got.
 */
static void on_fatal_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    crash first = { .number = number, .info = info }, *c = under_way ? under_way : &first;
    under_way = c;
    if (c == &first && can_report())
        _Unwind_Backtrace(add_frame, c);
    else
        c->reported |= !c->past_handler;
    if (!c->reported) {
        c->reported = true;
        calls_make(WIRE_CALL_CRASH, stacks_number(&c->trace), names[c->number]);
    }
    die(c, c == &first);
    under_way = NULL;
}

static bool is_fatal(int number)
{
    return number > 0 && number < SIGNALS && names[number];
}

static bool is_ours(sighandler_t handler)
{
    return (void *)handler == (void *)on_fatal_signal;
}

static void stand_in_for_default(int number)
{
    if (watching && is_fatal(number))
        next.sigaction(number,
                       &(struct sigaction){ .sa_sigaction = on_fatal_signal,
                                            .sa_flags = SA_SIGINFO | SA_NODEFER },
                       NULL);
}

static sighandler_t handler_of(int number)
{
    struct sigaction now = { .sa_handler = SIG_ERR };
    if (is_fatal(number))
        next.sigaction(number, NULL, &now);
    return now.sa_handler;
}

/* The first process of a namespace ignores what is sent to it, unless it has a handler. */
__attribute__((constructor(START_FIRST + 1))) static void start_watching(void)
{
    watching = probe_is_enabled() && !settings.records_under_seccomp && getpid() != 1;
    for (int number = 1; watching && number < SIGNALS; number++)
        if (handler_of(number) == SIG_DFL)
            stand_in_for_default(number);
}

void crashes_stop_watching(void)
{
    for (int number = 1; watching && number < SIGNALS; number++)
        if (is_ours(handler_of(number)))
            next.signal(number, SIG_DFL);
    if (watching && !probe_is_in_vfork())
        watching = false;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    bool restores_default = action && action->sa_handler == SIG_DFL;
    int result = NEXT(sigaction)(number, action, before);
    if (result == 0 && before && is_ours(before->sa_handler))
        *before = (struct sigaction){ .sa_handler = SIG_DFL };
    if (result == 0 && restores_default)
        stand_in_for_default(number);
    return result;
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    sighandler_t before = NEXT(signal)(number, handler);
    if (before != SIG_ERR && handler == SIG_DFL)
        stand_in_for_default(number);
    return is_ours(before) ? SIG_DFL : before;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
