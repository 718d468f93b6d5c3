/* Tells the reader of a crash, with its stack. A handler stands in for the default action of each
 * fatal signal, and then lets that action happen. The program never sees it: a handler of its own
 * replaces ours, and asking for the current one gives SIG_DFL. Such a handler may cure the fault,
 * as a runtime's does, so there it is a crash only if the handler exits. */
#include "probes/preload/hooks/crashes.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unwind.h>

#include "probes/preload/calls.h"
#include "probes/preload/hooks/signal_frames.h"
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
static _Atomic uint32_t handled; /* the faults that the program has had handlers for */
static _Atomic sighandler_t plain_handlers[NSIG]; /* to which we have added SA_SIGINFO */

extern void __sanitizer_set_death_callback(void (*callback)(void)) __attribute__((weak));
extern int __asan_report_present(void) __attribute__((weak));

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

static void report_handled(int number, const signal_frame *frame)
{
    if (!is_fatal(number) || !(handled & 1u << number) || !can_report())
        return;
    stack_trace trace = { 0 };
    signal_frames_trace(frame, &trace);
    calls_make(WIRE_CALL_CRASH, stacks_number(&trace), names[number]);
}

/* Also a destructor, for the calls of exit within libc, as from err. */
__attribute__((destructor)) void crashes_before_exit(void)
{
    int error = errno;
    if (watching && handled)
        signal_frames_find(report_handled);
    errno = error;
}

/* It leaves by a system call of its own. Leaks that it lists at the exit are no such report. */
static void on_sanitizer_death(void)
{
    if (watching && __asan_report_present() && can_report())
        calls_make(WIRE_CALL_CRASH, WIRE_UNKNOWN_STACK, "an AddressSanitizer error");
}

static bool is_ours(sighandler_t handler)
{
    return (void *)handler == (void *)on_fatal_signal;
}

static bool is_function(sighandler_t handler)
{
    return handler != SIG_DFL && handler != SIG_IGN;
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
    if (watching && __sanitizer_set_death_callback && __asan_report_present)
        __sanitizer_set_death_callback(on_sanitizer_death);
}

void crashes_stop_watching(void)
{
    for (int number = 1; watching && number < SIGNALS; number++)
        if (is_ours(handler_of(number)))
            next.signal(number, SIG_DFL);
    if (watching && !probe_is_in_vfork())
        watching = false;
}

/* SA_SIGINFO only makes the kernel write the signal's number into its frame. The program's handler
 * is still called directly, and the program reads back the flags that it gave. */
static int exchange_action(int number, const struct sigaction *action, struct sigaction *before)
{
    if (number < 1 || number >= NSIG)
        return NEXT(sigaction)(number, action, before);
    struct sigaction given = action ? *action : (struct sigaction){ .sa_handler = SIG_DFL };
    bool installs = is_function(given.sa_handler), is_plain = !(given.sa_flags & SA_SIGINFO);
    given.sa_flags |= SA_SIGINFO;
    if (NEXT(sigaction)(number, installs ? &given : action, before) != 0)
        return -1;
    if (before && plain_handlers[number] &&
        (before->sa_handler == plain_handlers[number] || before->sa_handler == SIG_DFL))
        before->sa_flags &= ~SA_SIGINFO; /* SA_RESETHAND leaves the flags behind */
    if (installs)
        plain_handlers[number] = is_plain ? given.sa_handler : NULL;
    if (installs && is_fatal(number)) {
        signal_frames_prepare(number);
        handled |= 1u << number;
    }
    return 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *before)
{
    bool restores_default = action && action->sa_handler == SIG_DFL;
    int result = exchange_action(number, action, before);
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
    struct sigaction now;
    if (before != SIG_ERR && is_function(handler) && next.sigaction(number, NULL, &now) == 0)
        exchange_action(number, &now, NULL);
    return is_ours(before) ? SIG_DFL : before;
}

/* What signal stands for in a program that is compiled as strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    struct sigaction before,
        action = { .sa_handler = handler, .sa_flags = SA_RESETHAND | SA_NODEFER | SA_INTERRUPT };
    if (handler == SIG_ERR)
        return errno = EINVAL, SIG_ERR;
    return sigaction(number, &action, &before) == 0 ? before.sa_handler : SIG_ERR;
}

EXPORTED sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return __sysv_signal(number, handler);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
