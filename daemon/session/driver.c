#include "daemon/session/driver.h"

#include <math.h>

#include "scenarios/worker/worker.h"
#include "store/base/loop.h"

#define POLL_S 0.001
enum { MAX_BACKLOG_BYTES = 1 << 20 }; /* of output for the script, before its programs must wait */

/* A user's script runs in a worker. The built-in one cannot get stuck, and costs less here. */
struct driver {
    const pl_workload *workload;
    scenario *built_in;
    script_worker *worker;
    replay *replay;
    driver_parts parts;
    uv_timer_t input_timer, backlog_timer;
    int32_t awaited;
    bool finishing;
};

static void resume_output(uv_timer_t *timer)
{
    driver *d = timer->data;
    if (script_worker_backlog(d->worker) > MAX_BACKLOG_BYTES / 2)
        loop_start_timer(timer, resume_output, POLL_S);
    else
        target_pause_output(d->parts.target, false);
}

void driver_tell(driver *d, const scenario_message *message)
{
    if (message->kind == SCRIPT_FINISH) {
        d->finishing = true;
        uv_timer_stop(&d->input_timer);
    }
    if (d->built_in)
        return scenario_tell(d->built_in, message);
    script_worker_tell(d->worker, message);
    if (message->kind == SCRIPT_OUTPUT && script_worker_backlog(d->worker) > MAX_BACKLOG_BYTES) {
        target_pause_output(d->parts.target, true);
        loop_start_timer(&d->backlog_timer, resume_output, POLL_S);
    }
}

/* A cycle is not over while its input waits, or the readings would run ahead of the work. */
static void end_cycle(uv_timer_t *timer)
{
    driver *d = timer->data;
    double wait_s;
    if (target_slowest_reader(d->parts.target, &wait_s) &&
        wait_s < ending_input_limit_s(d->workload->timeout_s))
        loop_start_timer(timer, end_cycle, fmax(POLL_S, wait_s / 8));
    else
        monitor_end_cycle(d->parts.monitor);
}

static void on_window_done(void *context, const json_t *request, const json_t *answer)
{
    driver *d = context;
    run_record_screenshot(d->parts.record, member_text(request, "text"),
                          member_text(answer, "picture"));
    driver_tell(d, &(scenario_message){ SCRIPT_WINDOW_DONE, .name = member_text(answer, "outcome"),
                                        .text = span_of_text(member_text(answer, "cause")) });
}

static bool launch(driver *d, const scenario_message *request, int64_t *number, pl_error *err)
{
    program *p = d->parts.listener.launch(d->parts.listener.context, request, err);
    if (p && p->number == PROGRAM_TARGET)
        replay_record(d->replay, d->parts.record);
    *number = p ? p->number : 0;
    return p != NULL;
}

/* One that has gone takes any call but a signal: its exit says the rest. */
static bool act_on_program(driver *d, const scenario_message *m, int64_t *result, pl_error *err)
{
    program *p = target_program(d->parts.target, m->program);
    if (m->kind == HOST_WINDOW)
        display_request(d->parts.display, m->name, p ? program_tree(p) : 0, m->text.bytes,
                        m->number, llround(m->value), on_window_done, d);
    if (!p)
        return m->kind != HOST_SIGNAL || pl_fail(err, "the program has exited");
    switch (m->kind) {
    case HOST_PID:
        *result = p->pid;
        return true;
    case HOST_WRITE:
        if (!program_send(p, m->text.bytes, m->text.size, err))
            return false;
        *result = p->child ? (int64_t)child_unsent(p->child) : 0;
        return true;
    case HOST_SIGNAL:
        return program_signal(p, (int)m->number, d->workload->timeout_s, err);
    case HOST_STOP:
        program_stop_alone(p);
        return !p->watched || pl_fail(err, "a watched process is not ours to stop");
    default:
        return true;
    }
}

static void note_action(driver *d, const scenario_message *m)
{
    pl_action action = { (int32_t)m->number, m->name, m->text.bytes };
    d->awaited = m->program;
    program *awaited = driver_awaited_program(d);
    if (awaited && monitor_progress(d->parts.monitor).ready)
        awaited->answers = true;
    replay_record_action(d->replay, &action);
    d->parts.listener.action(d->parts.listener.context, &action);
}

static void fail(driver *d, pl_end end, const char *detail, bool by_fail_pattern)
{
    ending failure = ending_of(end, "%s", detail);
    failure.by_fail_pattern = by_fail_pattern;
    d->parts.listener.failed(d->parts.listener.context, &failure);
}

static bool on_call(void *context, const scenario_message *m, int64_t *result, pl_error *err)
{
    driver *d = context;
    monitor *measuring = d->parts.monitor;
    switch (m->kind) {
    case HOST_LAUNCH:
    case HOST_LAUNCH_HELPER:
        return launch(d, m, result, err);
    case HOST_READY:
        if (d->finishing)
            break;
        monitor_set_ready(measuring, m->flag);
        d->parts.listener.ready(d->parts.listener.context);
        break;
    case HOST_CYCLE_BEGAN:
        monitor_begin_cycle(measuring, (int32_t)m->number);
        break;
    case HOST_CYCLE_ENDED:
        if (!d->finishing)
            end_cycle(&d->input_timer);
        break;
    case HOST_LEVEL:
        monitor_set_level(measuring, m->name);
        break;
    case HOST_PHASE:
        monitor_set_phase(measuring, m->name);
        break;
    case HOST_GAUGE:
        monitor_set_gauge(measuring, m->name, m->value, (pl_unit)m->number, m->flag);
        break;
    case HOST_MARK:
        run_record_event(d->parts.record, PL_EVENT_MARK, "%s", m->name);
        break;
    case HOST_SNAPSHOT:
        *result = monitor_snapshot(measuring, m->name, true, SNAPSHOT_NOW, err);
        break;
    case HOST_ACTION:
        note_action(d, m);
        break;
    case HOST_FAILED:
        fail(d, (pl_end)m->number, m->text.bytes, m->flag);
        break;
    case HOST_FINISHED:
        d->parts.listener.finished(d->parts.listener.context);
        break;
    default:
        return act_on_program(d, m, result, err);
    }
    return true;
}

driver *driver_open(uv_loop_t *loop, session_settings *settings, const char *db_path, pl_error *err)
{
    driver *d = PL_NEW(driver);
    *d = (driver){ &settings->workload, .input_timer.data = d, .backlog_timer.data = d };
    scenario_options options = { loop, d->workload, settings->watched.count,
                                 .host = { d, on_call } };
    d->replay = replay_open(settings, db_path, err);
    bool usable = d->replay && target_check(settings, err);
    if (usable && d->workload->script_source)
        d->worker = script_worker_open(&options, err);
    else if (usable)
        d->built_in = scenario_open(&options, err);
    if (!d->worker && !d->built_in) {
        replay_close(d->replay);
        free(d);
        return NULL;
    }
    uv_timer_init(loop, &d->input_timer);
    uv_timer_init(loop, &d->backlog_timer);
    return d;
}

static void on_display_started(void *context, const json_t *request, const json_t *answer)
{
    (void)request;
    driver *d = context;
    if (d->finishing)
        return;
    if (member_is(answer, "outcome", "done"))
        driver_tell(d, &(scenario_message){ SCRIPT_START,
                                            .environment = *display_variables(d->parts.display) });
    else
        fail(d, PL_END_ERROR, member_text(answer, "cause"), false);
}

void driver_start(driver *d, const driver_parts *parts)
{
    d->parts = *parts;
    if (d->workload->display)
        display_start_virtual(parts->display, on_display_started, d);
    else
        driver_tell(d, &(scenario_message){ .kind = SCRIPT_START });
}

program *driver_awaited_program(const driver *d)
{
    return target_program(d->parts.target, d->awaited);
}

static void on_timer_closed(uv_handle_t *timer)
{
    uv_close((uv_handle_t *)&((driver *)timer->data)->input_timer, loop_free_owner);
}

void driver_close(driver *d)
{
    if (d->built_in)
        scenario_close(d->built_in);
    else
        script_worker_close(d->worker);
    replay_close(d->replay);
    uv_timer_stop(&d->input_timer);
    uv_close((uv_handle_t *)&d->backlog_timer, on_timer_closed);
}
