#include "daemon/session/endings.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define SHORT_CYCLE_S 5.0 /* such a cycle is worth waiting for */
#define INTERRUPT_GRACE_S 2.0
#define STUCK_AFTER_S 10.0 /* and after STUCK_FACTOR times the longest cycle */
#define STUCK_FACTOR 10.0
#define SUSPENDED_SHARE 0.25 /* of the run, in one stretch: enough to pass for a plateau */
#define RESTART_PAUSE_S 60.0 /* a wrapper that waits longer is not about to restart its program */
#define GUARD_TARGET_SHARE 0.25
#define GUARD_AVAILABLE_SHARE 0.05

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

void ending_add(ending *e, const char *format, ...)
{
    size_t length = strlen(e->detail);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(e->detail + length, sizeof e->detail - length, format, arguments);
    va_end(arguments);
}

bool ending_is_death(const ending *e)
{
    return e->end == PL_END_CRASHED || e->end == PL_END_OUT_OF_MEMORY ||
           e->end == PL_END_TARGET_EXITED;
}

bool ending_is_orderly(const ending *e)
{
    return e->end == PL_END_COMPLETED || e->end == PL_END_STOPPED || e->end == PL_END_BUDGET;
}

ending ending_of_exit(const char *subject, const process_exit *how, bool after_oom_kill, bool early)
{
    if (after_oom_kill && (how->kind == EXIT_UNKNOWN || how->kind == EXIT_KILLED))
        return ending_of(PL_END_OUT_OF_MEMORY, "the kernel killed %s for lack of memory", subject);
    if (how->kind == EXIT_CRASH || how->kind == EXIT_KILLED)
        return ending_of(PL_END_CRASHED, "%s died of %s", subject, how->cause);
    ending result = ending_of(PL_END_TARGET_EXITED, "%s exited%s", subject, early ? " early" : "");
    if (how->kind == EXIT_UNKNOWN)
        ending_add(&result, "; the system does not tell how, so it may have crashed");
    else if (*how->cause)
        ending_add(&result, " on %s", how->cause);
    else
        ending_add(&result, " with status %d", how->status);
    result.target_failed = early || how->status;
    return result;
}

ending ending_by_guard(double guard_bytes, double held_bytes, const machine_memory *machine)
{
    if (guard_bytes > 0 && held_bytes > guard_bytes)
        return ending_of(PL_END_OUT_OF_MEMORY,
                         "the guard ended the target at %s, past its limit of %s",
                         pl_bytes(held_bytes).text, pl_bytes(guard_bytes).text);
    if (isnan(guard_bytes) && held_bytes > GUARD_TARGET_SHARE * machine->total_bytes &&
        machine->available_bytes < GUARD_AVAILABLE_SHARE * machine->total_bytes)
        return ending_of(PL_END_OUT_OF_MEMORY,
                         "the guard ended the target at %s, with %s left on the machine",
                         pl_bytes(held_bytes).text, pl_bytes(machine->available_bytes).text);
    return (ending){ 0 };
}

double guard_limit_bytes(double guard_bytes, const machine_memory *machine)
{
    bool runs_short = machine->available_bytes < GUARD_TARGET_SHARE * machine->total_bytes;
    if (isnan(guard_bytes) && runs_short)
        return GUARD_TARGET_SHARE * machine->total_bytes;
    return guard_bytes > 0 ? guard_bytes : INFINITY;
}

double ending_input_limit_s(double timeout_s)
{
    return fmin(timeout_s, STUCK_AFTER_S);
}

ending ending_by_unread_input(const char *subject, double waited_s)
{
    return ending_of(
        PL_END_HUNG,
        "%s left its input unread for %s; if it is only slow, wait for it with --expect or --hold",
        subject, pl_duration(waited_s).text);
}

ending ending_by_suspension(const char *subject, double suspended_s, double duration_s)
{
    if (!(suspended_s > SUSPENDED_SHARE * duration_s))
        return (ending){ 0 };
    return ending_of(PL_END_HUNG, "%s stood still for %s, stopped by a signal or a debugger",
                     subject, pl_duration(suspended_s).text);
}

ending ending_by_suspended_helper(const char *name, double suspended_s, double duration_s)
{
    ending found = ending_by_suspension(name, suspended_s, duration_s);
    return found.end ? ending_of(PL_END_ERROR, "the helper %s", found.detail) : found;
}

/* A brief run of nothing but a shell may be a trial, and meant so. */
ending ending_by_lone_wrapper(const char *subject, bool meant_a_program, double alone_s,
                              double alone_at_end_s, double duration_s)
{
    bool for_long = alone_s > duration_s / 2 ||
                    alone_at_end_s > fmin(SUSPENDED_SHARE * duration_s, RESTART_PAUSE_S);
    if (!for_long || (!meant_a_program && alone_s <= RESTART_PAUSE_S))
        return (ending){ 0 };
    ending found = ending_of(PL_END_TARGET_EXITED,
                             "%s was only a wrapper for %s, so its program is missing or has "
                             "ended; to test a shell script itself, wait for it with --expect",
                             subject, pl_duration(alone_s).text);
    found.target_failed = true;
    return found;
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
