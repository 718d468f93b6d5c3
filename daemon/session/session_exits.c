/* What the end of a process means for its session. */
#include <ctype.h>
#include <string.h>

#include "daemon/session/session_internal.h"
#include "store/base/os/system.h"

#define DAEMONIZES_WITHIN_S 60.0
#define WRAPPER_FOLLOWS_WITHIN_S 2.0
enum { MOST_CRASH_SCREENSHOTS = 3, FIRST_SIGNAL_STATUS = 128 };

/* p is the program whose own process it was, or NULL. */
static void note_crash(session *s, const program *p, crash_facts facts)
{
    bool stopping = s->phase >= SESSION_STOPPING || (p ? p->asked_to_stop && !facts.ends_run
                                                       : target_is_stopping(s->target, facts.pid));
    bool aborted_by_us = s->settings.abort_over_budget && s->ending.end == PL_END_BUDGET;
    if (s->phase == SESSION_COMMITTING || !run_record_recorder(s->record) || aborted_by_us)
        return crash_stack_free(facts.stack);
    facts.weight = stopping                          ? CRASH_WHEN_STOPPED
                   : !p && s->settings.allow_crashes ? CRASH_ALLOWED
                                                     : CRASH_FAILS_RUN;
    size_t count = crash_log_add(s->crashes, &facts);
    if (count && count <= MOST_CRASH_SCREENSHOTS && !stopping && !p)
        session_capture(s, target_program(s->target, PROGRAM_TARGET), "When a process had crashed",
                        NULL);
}

static void note_death(session *s, role *r, int pid, const char *name, const process_exit *how)
{
    bool for_memory = how->kind == EXIT_KILLED && s->phase < SESSION_CONCLUDED &&
                      monitor_saw_oom_kill(s->monitor);
    if (!how->fault && !for_memory)
        return;
    PL_AUTO char *what = for_memory ? pl_strdup("was killed for lack of memory")
                                    : pl_format("died of %s", how->cause);
    note_crash(s, target_program_with_pid(s->target, pid),
               (crash_facts){ pid, r, name, what, .passed_on = false });
}

void session_on_crashing(void *context, role *r, const heap_call *call)
{
    session *s = context;
    PL_AUTO char *what = pl_format("died of %s", call->name);
    PL_AUTO char *name = process_program_name(call->pid, &(pl_error){ 0 });
    program *p = target_program_with_pid(s->target, call->pid);
    if (p)
        snprintf(p->crash_cause, sizeof p->crash_cause, "%.*s", (int)sizeof p->crash_cause - 1,
                 call->name);
    note_crash(s, p, (crash_facts){ call->pid, r, name, what, .stack = call->stack });
}

/* The first one ends the run. */
void session_on_helper_crashed(void *context, int pid, const char *name, const char *cause)
{
    session *s = context;
    if (s->helper_has_crashed || s->phase >= SESSION_CONCLUDED ||
        target_is_stopping(s->target, pid))
        return;
    s->helper_has_crashed = true;
    program *p = target_program_with_pid(s->target, pid);
    ending failure = p ? ending_of(PL_END_ERROR, "the helper %s died of %s", p->name, cause)
                       : ending_of(PL_END_ERROR, "process %d (%s%sof a helper) died of %s", pid,
                                   name ? name : "", name ? ", " : "", cause);
    if (run_record_recorder(s->record))
        run_record_event(s->record, PL_EVENT_CRASH, "%c%s.", toupper(*failure.detail),
                         failure.detail + 1);
    if (p && s->phase < SESSION_SETTLING)
        target_blame(s->target, p);
    session_note_failure(s, &failure);
}

static void note_helper_exit(session *s, program *p, const process_exit *how)
{
    PL_AUTO char *subject = pl_format("the helper %s", p->name);
    ending failure = ending_of_exit(subject, how, false, !p->is_transient);
    if (!failure.target_failed || s->phase >= SESSION_CONCLUDED)
        return;
    if (!how->status)
        ending_add(&failure, "; use shell for a command that finishes");
    failure.end = PL_END_ERROR;
    failure.target_failed = false;
    if (s->phase < SESSION_SETTLING)
        target_blame(s->target, p);
    session_note_failure(s, &failure);
}

/* A wrapper such as `game | tee` hides how its program ended, and so does a crash handler. A
 * watched process has an owner, who may stop it. */
static process_exit true_exit(const session *s, const program *p, process_exit how)
{
    if (*p->crash_cause && how.kind == EXIT_NORMAL) {
        how = (process_exit){ EXIT_CRASH, how.status, .fault = true };
        memcpy(how.cause, p->crash_cause, sizeof how.cause);
        return how;
    }
    const role *r = p->role;
    bool just_now = os_time_s(OS_CLOCK_AWAKE) - r->main_exit_at_s < WRAPPER_FOLLOWS_WITHIN_S;
    if (!p->watched && !how.status && just_now && r->main_exit.fault &&
        !target_running_in(s->target, r))
        return r->main_exit;
    bool for_memory = how.kind == EXIT_KILLED && monitor_saw_oom_kill(s->monitor);
    int number = how.status - FIRST_SIGNAL_STATUS;
    bool was_stopped = number == SIGTERM || number == SIGINT || number == SIGHUP ||
                       (number == SIGKILL && !for_memory);
    if (p->watched && was_stopped) {
        how.kind = EXIT_NORMAL;
        how.status = 0;
        if (!*how.cause)
            snprintf(how.cause, sizeof how.cause, "a signal");
    }
    return how;
}

static void note_program_exit(session *s, program *p, const process_exit *told)
{
    const pl_run *run = session_run(s);
    process_exit how = true_exit(s, p, *told);
    bool plan_left = (run->planned_s || run->planned_cycles) && s->asked_end != PL_END_COMPLETED &&
                     !s->extension.begun;
    bool early = !p->is_transient && (plan_left || !monitor_progress(s->monitor).ready);
    bool alone = p->number == PROGRAM_TARGET && target_role_count(s->target) == 1;
    ending death = ending_of_exit(alone ? "the target" : p->role->name, &how,
                                  monitor_saw_oom_kill(s->monitor), early);
    bool crashed = death.end != PL_END_TARGET_EXITED;
    if (s->phase >= SESSION_TEARING_DOWN ? !how.fault : s->phase >= SESSION_CONCLUDED && !crashed)
        return;
    bool run_goes_on = p->number != PROGRAM_TARGET && (target_running_in(s->target, p->role) ||
                                                       (p->is_transient && !death.target_failed));
    bool ends_run = !run_goes_on &&
                    (s->phase < SESSION_CONCLUDED || s->ending.end == PL_END_COMPLETED ||
                     s->ending.end == PL_END_STOPPED) &&
                    !ending_is_death(&s->ending);
    if (crashed || (run_goes_on && death.target_failed)) {
        PL_AUTO char *what = death.end == PL_END_OUT_OF_MEMORY
                                 ? pl_strdup("was killed for lack of memory")
                             : crashed ? pl_format("died of %s", how.cause)
                                       : pl_format("exited with status %d", how.status);
        note_crash(s, p,
                   (crash_facts){ p->first_pid, p->role, p->name, what, .passed_on = !told->fault,
                                  .ends_run = ends_run, .exited = !crashed });
    }
    if (run_goes_on && death.target_failed && target_blamed(s->target)->number == PROGRAM_TARGET)
        target_blame(s->target, p);
    if (run_goes_on)
        program_stop_alone(p); /* what it has left behind */
    if (!ends_run)
        return;
    target_blame(s->target, p);
    if (s->phase >= SESSION_CONCLUDED)
        s->ending = death;
    else
        session_note_failure(s, &death);
}

static void note_exit(session *s, program *p, const process_exit *how)
{
    bool is_news = !p->exited && !p->asked_to_stop && !program_quit_as_told(p, how) &&
                   s->phase < SESSION_STOPPING;
    p->exited = true;
    p->pid = 0;
    if (is_news)
        (p->role ? note_program_exit : note_helper_exit)(s, p, how);
}

void session_on_child_exited(void *context, program *p, int pid, const process_exit *how,
                             bool others_remain)
{
    session *s = context;
    target_poll_exits(s->target); /* those that it has outlived come first */
    if (p->role)
        note_death(s, p->role, pid, pid == p->first_pid ? p->name : NULL, how);
    else if (how->fault)
        session_on_helper_crashed(s, pid, NULL, how->cause);
    if (!p->first_exited)
        return;
    bool starting = !session_run(s)->cycles && run_record_time_s(s->record) < DAEMONIZES_WITHIN_S;
    bool was_its_own = pid == p->pid;
    if (!others_remain || !program_hands_over(p, pid, how, starting))
        note_exit(s, p, how);
    else if (was_its_own)
        monitor_read_now(s->monitor, SNAPSHOT_NEVER); /* which finds its successor */
}

void session_on_member_exited(void *context, role *r, int pid, const char *name,
                              const process_exit *how)
{
    session *s = context;
    program *p = target_program_with_pid(s->target, pid);
    if (p && p->watched)
        note_exit(s, p, how);
    else if (how->kind != EXIT_UNKNOWN)
        note_death(s, r, pid, name, how);
    if (!p && s->phase < SESSION_TEARING_DOWN && !target_is_stopping(s->target, pid)) {
        if (how->kind == EXIT_UNKNOWN)
            crash_log_add_unknown_end(s->crashes, pid);
        else if (how->status)
            crash_log_add_failed_end(s->crashes, pid, name, how);
    }
    if (p && pid == p->first_pid && how->fault)
        note_exit(s, p, how); /* its supervisor may tell too late for the ending */
}

/* The exit watch tells more, but only once the process has let go of all that it held. */
void session_on_watched_role_gone(void *context, role *r)
{
    session *s = context;
    if (exit_watch_any_busy(r->exits))
        return;
    target_poll_exits(s->target);
    PL_EACH (process, s->settings.watched) {
        program *p = target_program_with_pid(s->target, process->pid);
        if (p && p->role == r)
            note_exit(s, p, &(process_exit){ .kind = EXIT_UNKNOWN });
    }
}

void session_on_program_gone(void *context, program *p)
{
    session *s = context;
    note_exit(s, p, &(process_exit){ EXIT_KILLED, .cause = "its supervisor's death" });
    if (s->phase < SESSION_STOPPING)
        driver_tell(s->driver, &(scenario_message){ SCRIPT_PROGRAM_GONE, .program = p->number });
    else if (!target_is_running(s->target))
        session_note_all_gone(s);
}
