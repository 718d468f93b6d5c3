#include "daemon/session/endings.h"

#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#define SHORT_CYCLE_S 5.0 /* such a cycle is worth waiting for */
#define INTERRUPT_GRACE_S 2.0
#define STUCK_AFTER_S 10.0 /* and after STUCK_FACTOR times the longest cycle */
#define STUCK_FACTOR 10.0
enum { SHELL_SIGNAL_BASE = 128 };

ending ending_of(pl_end end, const char *format, ...)
{
    ending result = { .end = end,
                      .target_failed = end == PL_END_CRASHED || end == PL_END_HUNG ||
                                       end == PL_END_OUT_OF_MEMORY };
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.detail, sizeof result.detail, format, arguments);
    va_end(arguments);
    return result;
}

/* A wrapper script reports its program's death as 128 plus the signal. */
static int fatal_signal(int wait_status)
{
    if (WIFSIGNALED(wait_status))
        return WTERMSIG(wait_status);
    int number = WEXITSTATUS(wait_status) - SHELL_SIGNAL_BASE;
    bool fault = number == SIGSEGV || number == SIGABRT || number == SIGBUS || number == SIGFPE ||
                 number == SIGILL || number == SIGKILL;
    return fault ? number : 0;
}

ending ending_of_exit(const exit_facts *facts)
{
    bool known = facts->wait_status != STATUS_UNKNOWN;
    int number = known ? fatal_signal(facts->wait_status) : 0;
    if (facts->after_oom_kill && (!known || number == SIGKILL))
        return ending_of(PL_END_OUT_OF_MEMORY, "the kernel killed the target for lack of memory");
    if (number && sigabbrev_np(number))
        return ending_of(PL_END_CRASHED, "the target died of SIG%s", sigabbrev_np(number));
    if (number)
        return ending_of(PL_END_CRASHED, "the target died of signal %d", number);

    const char *when = facts->early ? " early" : "";
    int code = known ? WEXITSTATUS(facts->wait_status) : 0;
    ending result =
        known ? ending_of(PL_END_TARGET_EXITED, "the target exited%s with status %d", when, code)
              : ending_of(PL_END_TARGET_EXITED, "the target exited%s", when);
    result.target_failed = facts->early || code;
    return result;
}

static double stuck_after_s(const progress_facts *facts)
{
    return fmax(STUCK_AFTER_S + facts->hold_s, STUCK_FACTOR * facts->longest_cycle_s);
}

ending ending_when_asked(pl_end asked, const progress_facts *facts)
{
    bool stuck = facts->step_s >= stuck_after_s(facts);
    bool should_have_answered = stuck || asked == PL_END_COMPLETED;
    pl_label waited = pl_duration(facts->step_s);
    if (!facts->ready && should_have_answered)
        return ending_of(PL_END_HUNG, "the target was still not ready after %s", waited.text);
    if (facts->has_cycles && stuck)
        return ending_of(PL_END_HUNG, "the run ended after %s without an answer", waited.text);
    if (facts->has_cycles && !facts->cycles && should_have_answered)
        return ending_of(PL_END_ERROR, "the run ended before its first cycle did");
    return (ending){ .end = asked };
}

double ending_grace_s(pl_end asked, const progress_facts *facts)
{
    if (!facts->has_cycles || fmax(facts->longest_cycle_s, facts->hold_s) > SHORT_CYCLE_S)
        return 0;
    double until_stuck_s = fmax(stuck_after_s(facts) - facts->step_s, 0);
    return asked == PL_END_COMPLETED ? until_stuck_s : fmin(until_stuck_s, INTERRUPT_GRACE_S);
}
