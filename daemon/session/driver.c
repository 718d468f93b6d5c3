#include "daemon/session/driver.h"

struct driver {
    scenario *scenario;
    replay *replay;
    driver_parts parts;
};

#define PART(context, name) (((driver *)(context))->parts.name)

static bool on_launch(void *context, const scenario_launch *launch, pl_error *err)
{
    driver *d = context;
    bool launched = d->parts.listener.launch(d->parts.listener.context, launch, err);
    if (launched)
        replay_record(d->replay, d->parts.record);
    return launched;
}

static int on_pid(void *context)
{
    return target_pid(PART(context, target));
}

static bool on_send(void *context, const char *bytes, size_t size, pl_error *err)
{
    return target_send(PART(context, target), bytes, size, err);
}

static size_t on_unsent(void *context)
{
    return target_unsent(PART(context, target));
}

static bool on_signal(void *context, int number, pl_error *err)
{
    return target_signal(PART(context, target), number, err);
}

static void on_ready(void *context)
{
    driver *d = context;
    monitor_set_ready(d->parts.monitor, scenario_has_cycles(d->scenario));
    d->parts.listener.ready(d->parts.listener.context);
}

static void on_cycle_began(void *context, int32_t number)
{
    monitor_begin_cycle(PART(context, monitor), number);
}

static void on_cycle_ended(void *context)
{
    monitor_end_cycle(PART(context, monitor));
}

static void on_level(void *context, const char *name)
{
    monitor_set_level(PART(context, monitor), name);
}

static void on_phase(void *context, const char *name)
{
    monitor_set_phase(PART(context, monitor), name);
}

static void on_gauge(void *context, const char *name, double value, pl_unit unit, bool decides)
{
    monitor_set_gauge(PART(context, monitor), name, value, unit, decides);
}

static void on_mark(void *context, const char *label)
{
    run_record_event(PART(context, record), PL_EVENT_MARK, "%s", label);
}

static bool on_snapshot(void *context, const char *label)
{
    return monitor_snapshot(PART(context, monitor), label, true, &(pl_error){ 0 });
}

static void on_action(void *context, const pl_action *action)
{
    driver *d = context;
    replay_record_action(d->replay, action);
    d->parts.listener.action(d->parts.listener.context, action);
}

static void on_failed(void *context, pl_end end, const char *detail)
{
    ending failure = ending_of(end, "%s", detail);
    PART(context, listener).failed(PART(context, listener).context, &failure);
}

static void on_finished(void *context)
{
    PART(context, listener).finished(PART(context, listener).context);
}

driver *driver_open(uv_loop_t *loop, session_settings *settings, const char *db_path, pl_error *err)
{
    driver *d = PL_NEW(driver);
    scenario_host host = { d,         on_launch,  on_pid,         on_send,        on_unsent,
                           on_signal, on_ready,   on_cycle_began, on_cycle_ended, on_level,
                           on_phase,  on_gauge,   on_mark,        on_snapshot,    on_action,
                           on_failed, on_finished };
    d->replay = replay_open(settings, db_path, err);
    if (d->replay && target_check(settings, err))
        d->scenario = scenario_open(
            &(scenario_options){ loop, &settings->workload, settings->watch_pid, host }, err);
    if (d->scenario)
        return d;
    driver_close(d);
    return NULL;
}

void driver_start(driver *d, const driver_parts *parts)
{
    d->parts = *parts;
    scenario_start(d->scenario);
}

scenario *driver_scenario(const driver *d)
{
    return d->scenario;
}

void driver_close(driver *d)
{
    if (d->scenario)
        scenario_close(d->scenario);
    replay_close(d->replay);
    free(d);
}
