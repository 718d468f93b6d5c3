#include <math.h>
#include <string.h>
#include <sys/wait.h>

#include "daemon/aside.h"
#include "daemon/session/state.h"

/* A crash and the failed step that it causes arrive in either order, as do an exit and the output
 * just before it. */
enum { SETTLE_MS = 200 };
#define DAEMONIZES_WITHIN_S 60.0

static void start_deadline(session *s, uv_timer_cb callback, double after_s)
{
    uv_update_time(s->loop);
    uv_timer_start(&s->deadline, callback, (uint64_t)ceil(1000 * fmax(after_s, 0)), 0);
}

/* The steps of a shutdown, last first. */

static void on_handle_closed(uv_handle_t *handle)
{
    session *s = handle->data;
    if (--s->open_handles)
        return;
    heap_probe_close(s->probe);
    s->phase = SESSION_ENDED;
    s->listener.ended(s->listener.context, s);
}

static void commit(void *context)
{
    session *s = context;
    pl_error cause;
    store_writer_flush(s->writer, &cause);
    if (store_writer_losses(s->writer, &cause) != s->losses_before)
        s->commit_failure = cause;
}

static void on_committed(void *context)
{
    session *s = context;
    if (s->recorder) {
        s->run.id = store_recorder_run_id(s->recorder);
        store_recorder_close(s->recorder);
        s->recorder = NULL;
    }
    if (*s->commit_failure.message) {
        s->run.end = PL_END_ERROR;
        pl_replace(&s->run.end_detail, s->commit_failure.message);
    }
    uv_close((uv_handle_t *)&s->tick, on_handle_closed);
    uv_close((uv_handle_t *)&s->glance, on_handle_closed);
    uv_close((uv_handle_t *)&s->deadline, on_handle_closed);
    uv_close((uv_handle_t *)&s->reply, on_handle_closed);
    if (s->polling_calls)
        uv_close((uv_handle_t *)&s->calls, on_handle_closed);
}

static void note_unused_budgets(session *s)
{
    PL_EACH (b, s->budgets) {
        if (b->seen)
            continue;
        char *text = pl_format("There was no series %s, so its budget held nothing.", b->series);
        store_record_event(s->recorder, s->run.duration_s, PL_EVENT_BLIND_SPOT, text);
        free(text);
    }
}

static void record_ending(session *s)
{
    if (s->ending.target_failed) {
        char *message = pl_format("The run ended because %s.", s->ending.detail);
        readings_raise_alert(s, PL_ALERT_TARGET, true, NULL, message);
        free(message);
    }
    note_unused_budgets(s);
    store_record_run(s->recorder, &s->run);
}

static void on_looks_over(void *context)
{
    session *s = context;
    s->looks = NULL;
    aside_run(s->loop, commit, on_committed, s);
}

static void take_last_look(void *context)
{
    session *s = context;
    looks_close(s->looks, !s->hurried && !*s->commit_failure.message, on_looks_over);
}

static void wrap_up(session *s)
{
    s->phase = SESSION_COMMITTING;
    uv_timer_stop(&s->reply);
    scenario_close(s->scenario);
    drive_close(s->drive);
    snapshots_close(s->snapshots);
    s->snapshots = NULL;
    if (s->log)
        target_log_close(s->log);
    s->run.end = s->ending.end;
    s->run.target_failed = s->ending.target_failed;
    pl_replace(&s->run.end_detail, *s->ending.detail ? s->ending.detail : NULL);
    if (s->recorder)
        record_ending(s);
    if (s->looks) /* a look sees only what is committed, and the file may be locked */
        aside_run(s->loop, commit, take_last_look, s);
    else
        on_looks_over(s);
}

static void stop_target(uv_timer_t *deadline)
{
    session *s = deadline->data;
    /* What it says in answer to our own signal explains nothing. */
    s->run.last_output = s->log ? target_log_tail(s->log) : NULL;
    s->phase = SESSION_STOPPING;
    if (s->target)
        target_stop(s->target, s->hurried);
    else
        wrap_up(s);
}

void shutdown_scenario_finished(void *context)
{
    start_deadline(context, stop_target, 0); /* so that the scenario is not closed from within */
}

static void tear_down(session *s)
{
    pl_end end = s->ending.end;
    bool orderly = end == PL_END_COMPLETED || end == PL_END_STOPPED || end == PL_END_BUDGET;
    s->phase = SESSION_TEARING_DOWN;
    scenario_finish(s->scenario, orderly && s->ready && !s->hurried);
}

static void on_sampling_over(void *context)
{
    tear_down(context);
}

static void end_sampling(uv_timer_t *deadline)
{
    session *s = deadline->data;
    sampler *closing = s->sampler;
    s->sampler = NULL;
    if (closing)
        sampler_close(closing, on_sampling_over);
    else
        tear_down(s);
}

void shutdown_conclude(session *s, const ending *decided)
{
    if (!session_is_live(s))
        return;
    s->phase = SESSION_CONCLUDED;
    s->ending = *decided;
    s->run.duration_s = s->recorder ? session_time_s(s) : 0;
    uv_timer_stop(&s->tick);
    uv_timer_stop(&s->reply);
    if (s->polling_calls)
        uv_poll_stop(&s->calls);
    start_deadline(s, end_sampling, 0);
}

/* The ways into a shutdown. */

static progress_facts progress_of(const session *s)
{
    return (progress_facts){ .ready = s->ready || !s->recorder,
                             .has_cycles = s->has_cycles,
                             .cycles = s->run.cycles,
                             .step_s = session_time_s(s) - s->step_began_s,
                             .longest_cycle_s = s->longest_cycle_s,
                             .hold_s = s->settings.drive.hold_s };
}

static void stop_now(session *s)
{
    progress_facts facts = progress_of(s);
    ending decided = ending_when_asked(s->asked_end, &facts);
    if (s->sampler && s->ready && !s->has_cycles)
        readings_request(s, FOR_INTERVAL, SNAPSHOT_LAST, NULL);
    shutdown_conclude(s, &decided);
}

static void on_patience_over(uv_timer_t *deadline)
{
    stop_now(deadline->data);
}

static void hurry(session *s)
{
    s->hurried = true;
    if (s->phase == SESSION_WINDING_DOWN)
        stop_now(s);
    if (s->target)
        target_stop(s->target, true);
}

void shutdown_ask(session *s, pl_end asked)
{
    if (s->phase == SESSION_RUNNING) {
        progress_facts facts = progress_of(s);
        s->asked_end = asked;
        s->phase = SESSION_WINDING_DOWN;
        /* A little over, as the timer's clock is coarser than ours. */
        start_deadline(s, on_patience_over, 1.01 * ending_grace_s(asked, &facts));
    } else if (asked == PL_END_STOPPED && s->phase < SESSION_COMMITTING) {
        hurry(s);
    }
}

static void on_time_up(uv_timer_t *deadline)
{
    shutdown_ask(deadline->data, PL_END_COMPLETED);
}

void shutdown_arm_deadline(session *s)
{
    double left_s = s->settings.duration_s ? s->settings.duration_s - session_time_s(s) : INFINITY;
    if (s->until_unix_s)
        left_s = fmin(left_s, s->until_unix_s - run_clock_read().unix_s);
    if (s->phase == SESSION_RUNNING && isfinite(left_s))
        start_deadline(s, on_time_up, left_s);
}

static void on_settled(uv_timer_t *deadline)
{
    session *s = deadline->data;
    readings_take_calls(s); /* an abort over budget says so first */
    shutdown_conclude(s, &s->ending);
}

static bool is_death(pl_end end)
{
    return end == PL_END_CRASHED || end == PL_END_OUT_OF_MEMORY || end == PL_END_TARGET_EXITED;
}

/* A step fails because its target died, not the other way round. But a fail pattern is the target's
 * own word that the test is broken. */
static int weight_of(const session *s, pl_end end)
{
    return end == PL_END_ERROR && scenario_matched_fail_pattern(s->scenario) ? 2 : is_death(end);
}

void shutdown_suspect(session *s, const ending *suspected)
{
    if (s->phase == SESSION_TEARING_DOWN && suspected->end == PL_END_ERROR)
        s->ending = *suspected;
    if (!session_is_live(s))
        return;
    if (s->phase != SESSION_SETTLING || weight_of(s, suspected->end) > weight_of(s, s->ending.end))
        s->ending = *suspected;
    if (s->phase == SESSION_SETTLING)
        return;
    s->phase = SESSION_SETTLING;
    uv_timer_stop(&s->tick);
    uv_timer_stop(&s->glance);
    if (s->snapshots && is_death(suspected->end))
        snapshots_stop_clock(s->snapshots, session_time_s(s));
    if (s->settings.watch_pid && s->sampler && !is_death(suspected->end))
        readings_request(s, FOR_INTERVAL, SNAPSHOT_NEVER, NULL); /* is it still there? */
    start_deadline(s, on_settled, s->recorder ? SETTLE_MS / 1000.0 : 0);
}

void shutdown_target_exited(session *s, int wait_status)
{
    s->pid = 0;
    bool plan_left =
        (s->run.planned_s || s->run.planned_cycles) && s->asked_end != PL_END_COMPLETED;
    ending death = ending_of_exit(
        &(exit_facts){ .wait_status = wait_status,
                       .after_oom_kill = s->sampler && sampler_saw_oom_kill(s->sampler),
                       .early = plan_left || !s->ready });
    /* It crashed during the last readings, before anyone had asked it to go. */
    if (s->phase == SESSION_CONCLUDED && death.end == PL_END_CRASHED && !s->ending.target_failed &&
        s->ending.end != PL_END_ERROR && s->ending.end != PL_END_BUDGET)
        s->ending = death;
    shutdown_suspect(s, &death);
}

/* A launcher or a daemon's first process leaves others to carry on. But when the process that held
 * the memory leaves, its helpers must not be measured in its place. */
static bool hands_over(const session *s, pid_t pid, int wait_status)
{
    if (pid == target_pid(s->target) && wait_status != 0)
        return false;
    bool starting = !s->run.cycles && !s->had_company && session_time_s(s) < DAEMONIZES_WITHIN_S;
    return pid != s->largest_pid || (wait_status == 0 && starting);
}

void shutdown_target_reaped(void *context, pid_t pid, int wait_status, bool others_remain)
{
    session *s = context;
    if (!others_remain || !hands_over(s, pid, wait_status)) {
        shutdown_target_exited(s, wait_status);
    } else if (pid == s->pid) {
        s->pid = 0; /* until a reading finds its successor */
        if (s->sampler)
            readings_request(s, FOR_INTERVAL, SNAPSHOT_NEVER, NULL);
    }
}

void shutdown_target_gone(void *context)
{
    session *s = context;
    s->target = NULL;
    s->pid = 0;
    if (s->phase == SESSION_STOPPING) {
        wrap_up(s);
    } else if (!is_death(s->ending.end)) {
        ending killed = ending_of(PL_END_CRASHED, "the target was stopped from outside");
        shutdown_suspect(s, &killed);
    }
}
