#include <errno.h>
#include <signal.h>

#include "daemon/session/state.h"

static bool on_launch(void *context, const scenario_launch *launch, pl_error *err)
{
    return launch_target(context, launch, err);
}

static int on_pid(void *context)
{
    return ((session *)context)->pid;
}

static bool on_send(void *context, const char *bytes, size_t size, pl_error *err)
{
    session *s = context;
    if (s->settings.watch_pid)
        return pl_fail(err, "a watched process's input is not ours");
    return !s->target || target_send(s->target, bytes, size, err); /* its exit says the rest */
}

static size_t on_unsent(void *context)
{
    session *s = context;
    return s->target ? target_unsent(s->target) : 0;
}

static bool on_signal(void *context, int number, pl_error *err)
{
    session *s = context;
    if (!s->pid)
        return pl_fail(err, "the target has exited");
    return kill(s->pid, number) == 0 || pl_fail_errno(err, errno, "signal process %d", s->pid);
}

static void on_next_cycle(uv_timer_t *reply)
{
    session *s = reply->data;
    if (s->phase == SESSION_RUNNING)
        scenario_next_cycle(s->scenario);
}

static void on_ready(void *context)
{
    session *s = context;
    s->ready = true;
    s->run.awaits_cycle = scenario_has_cycles(s->scenario);
    if (s->recorder)
        store_record_run(s->recorder, &s->run);
    if (!s->run.awaits_cycle || s->drives_itself)
        return;
    s->has_cycles = true;
    s->step_began_s = session_time_s(s);
    uv_timer_start(&s->reply, on_next_cycle, 0, 0);
}

static void on_cycle_began(void *context, int32_t number)
{
    readings_begin_cycle(context, number);
}

static void on_cycle_ended(void *context)
{
    readings_end_cycle(context, NULL);
}

static void on_level(void *context, const char *name)
{
    session *s = context;
    pl_replace(&s->level, name);
    readings_stamp_births(s);
}

static void on_phase(void *context, const char *name)
{
    session *s = context;
    pl_replace(&s->phase_name, name);
    readings_stamp_births(s);
}

static void on_gauge(void *context, const char *name, double value, pl_unit unit, bool decides)
{
    session *s = context;
    if (s->sampler)
        sampler_set_gauge(s->sampler, name, value, unit, decides);
}

static void on_mark(void *context, const char *label)
{
    session_mark(context, label);
}

static void on_snapshot_skipped(uv_timer_t *reply)
{
    scenario_snapshot_taken(((session *)reply->data)->scenario);
}

static void on_snapshot(void *context, const char *label)
{
    session *s = context;
    if (s->sampler)
        readings_request(s, FOR_SCRIPT, SNAPSHOT_NOW, label);
    else if (s->phase == SESSION_TEARING_DOWN) /* which is no part of the trend */
        uv_timer_start(&s->reply, on_snapshot_skipped, 0, 0);
}

static void on_action(void *context, const pl_action *action)
{
    session *s = context;
    drive_record_action(s->drive, session_time_s(s), action);
    if (s->listener.transcript)
        s->listener.transcript(s->listener.context, action);
}

static void on_failed(void *context, pl_end end, const char *detail)
{
    ending failure = ending_of(end, "%s", detail ? detail : "");
    shutdown_suspect(context, &failure);
}

scenario_host host_of(session *s)
{
    return (scenario_host){ .context = s,
                            .launch = on_launch,
                            .pid = on_pid,
                            .send = on_send,
                            .unsent = on_unsent,
                            .signal = on_signal,
                            .ready = on_ready,
                            .cycle_began = on_cycle_began,
                            .cycle_ended = on_cycle_ended,
                            .level = on_level,
                            .phase = on_phase,
                            .gauge = on_gauge,
                            .mark = on_mark,
                            .snapshot = on_snapshot,
                            .action = on_action,
                            .failed = on_failed,
                            .finished = shutdown_scenario_finished };
}
