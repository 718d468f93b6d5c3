#include "daemon/session/monitor.h"

#include <math.h>

#include "daemon/session/budgets.h"
#include "daemon/session/cycles.h"
#include "daemon/session/live_analysis.h"
#include "store/base/loop.h"
#include "store/base/os/system.h"

enum { MAX_WAITING_CYCLES = 64, MAX_WAITING_SNAPSHOTS = 16 };

typedef enum { FOR_INTERVAL, FOR_CYCLE, FOR_OWN_CYCLE, FOR_SCRIPT, FOR_USER, FOR_BUDGET } purpose;

struct monitor {
    const session_settings *settings;
    run_record *record;
    target *target;
    monitor_listener listener;
    uv_timer_t reading_timer, snapshot_timer;

    snapshots *snapshots;    /* NULL without call stacks */
    sampler *sampler;        /* NULL before the beginning, and from the last readings on */
    live_analysis *analysis; /* or NULL */
    cycle_tracker cycles;
    budget_list budgets;
    run_status status;
    char *breach; /* the first budget that was broken, in words */
    bool stopped, cycle_due;
    work_function *step_done;
};

static double now_s(const monitor *m)
{
    return run_record_time_s(m->record);
}

static void deliver_alert(monitor *m, const pl_alert *alert)
{
    store_record_alert(run_record_recorder(m->record), alert);
    run_status_note_alert(&m->status, alert);
    m->listener.alert(m->listener.context, alert);
}

/* Takes the message. */
static void raise_alert(monitor *m, pl_alert_kind kind, bool firing, char *series, char *message)
{
    deliver_alert(m, &(pl_alert){ now_s(m), kind, firing, series, message, NULL, NAN, NAN });
    free(message);
}

static void on_analysed(void *context, const findings *found, const pl_alerts *alerts)
{
    monitor *m = context;
    run_status_note_findings(&m->status, found);
    PL_EACH (alert, *alerts)
        deliver_alert(m, alert);
}

static void request(monitor *m, sample_request wanted)
{
    wanted.cycle = cycles_under_way(&m->cycles);
    sampler_request(m->sampler, &wanted);
}

void monitor_read_now(monitor *m, snapshot_mode snapshot)
{
    if (m->sampler)
        request(m, (sample_request){ FOR_INTERVAL, .snapshot = snapshot });
}

bool monitor_snapshot(monitor *m, const char *label, bool for_script, pl_error *err)
{
    if (!m->sampler || (m->stopped && !for_script))
        return pl_fail(err, "the run is starting or ending");
    if (!for_script && !m->snapshots)
        return pl_fail(err, "a snapshot needs --probe stacks");
    if (!for_script && sampler_backlog(m->sampler) > MAX_WAITING_SNAPSHOTS)
        return pl_fail(err, "too many snapshots are waiting already");
    request(m, (sample_request){ for_script ? FOR_SCRIPT : FOR_USER, .snapshot = SNAPSHOT_NOW,
                                 .label = label });
    return true;
}

/* Cycles */

/* Blocks that are born from now on belong to these. */
static void set_context(monitor *m, const char *level, const char *phase)
{
    if (m->snapshots && !m->stopped)
        snapshots_set_context(m->snapshots, now_s(m), level, phase);
}

void monitor_set_ready(monitor *m, bool scripted)
{
    cycles_set_ready(&m->cycles, scripted, now_s(m));
    run_record_ready(m->record, scripted);
}

void monitor_begin_cycle(monitor *m, int32_t number)
{
    cycles_begin(&m->cycles, number, now_s(m));
    set_context(m, NULL, NULL);
}

void monitor_set_level(monitor *m, const char *name)
{
    pl_replace(&m->cycles.level, name);
    set_context(m, name, m->cycles.phase);
}

void monitor_set_phase(monitor *m, const char *name)
{
    pl_replace(&m->cycles.phase, name);
    set_context(m, m->cycles.level, name);
}

void monitor_set_gauge(monitor *m, const char *name, double value, pl_unit unit, bool decides)
{
    if (m->sampler)
        sampler_set_gauge(m->sampler, name, value, unit, decides);
}

/* call is the target's own plateau_cycle, or NULL for a cycle of the scenario. */
static void end_cycle(monitor *m, const heap_call *call)
{
    cycle_tracker *cycles = &m->cycles;
    run_record_cycle(m->record, cycles->number, cycles->level, cycles->step_began_s);
    cycles_end(cycles, now_s(m));
    bool last = m->listener.is_last_cycle(m->listener.context);
    if (call && !last && sampler_backlog(m->sampler) > MAX_WAITING_CYCLES)
        heap_probe_answer(target_probe(m->target), call);
    else
        sampler_request(m->sampler,
                        &(sample_request){ .purpose = call ? FOR_OWN_CYCLE : FOR_CYCLE,
                                           .call = call ? *call : (heap_call){ 0 },
                                           .cycle = cycles->number,
                                           .ends_cycle = true,
                                           .snapshot = last ? SNAPSHOT_LAST : SNAPSHOT_IF_DUE });
    if (last)
        m->listener.last_cycle_ended(m->listener.context);
}

void monitor_end_cycle(monitor *m)
{
    if (!m->stopped)
        end_cycle(m, NULL);
}

/* Budgets */

/* The alert waits for a snapshot, which names the largest stacks. */
static void break_budget(monitor *m, budget *broken)
{
    broken->awaits_snapshot = true;
    char *label = pl_format("%s over budget", broken->series);
    request(m, (sample_request){ FOR_BUDGET, .snapshot = SNAPSHOT_NOW, .label = label,
                                 .series = broken->series });
    free(label);
    if (!m->settings->criteria.budgets_only_warn)
        m->listener.failed(m->listener.context, &(ending){ .end = PL_END_BUDGET });
}

static void report_budget(monitor *m, budget *b, const char *largest_stacks)
{
    b->awaits_snapshot = false;
    char *text = budget_describe(b, largest_stacks);
    if (!m->breach)
        m->breach = pl_strdup(text);
    raise_alert(m, PL_ALERT_BUDGET, b->broken, b->series, pl_format("%s.", text));
    free(text);
}

static void apply_budgets(monitor *m, const sample *taken)
{
    PL_EACH (b, m->budgets) {
        if (!budget_changes(b, taken))
            continue;
        if (b->broken && !m->stopped)
            break_budget(m, b);
        else
            report_budget(m, b, NULL);
    }
    ending guarded = ending_by_guard(m->settings->guard_bytes, taken->tree);
    if (guarded.end && target_is_running(m->target)) {
        m->listener.failed(m->listener.context, &guarded);
        target_stop(m->target, STOP_BY_FORCE);
    }
}

/* A budget from the command line overrules the target's own. */
static void take_budget_call(monitor *m, const heap_call *call)
{
    bool ours = !isnan(pl_bound_on(&m->settings->criteria.budgets, call->name));
    double limit = call->bytes > 0 ? call->bytes : INFINITY;
    budget *b = ours ? NULL : budgets_set(&m->budgets, call->name, limit);
    if (!b)
        return;
    /* The report holds all readings to one figure, which must fail none that was within its own. */
    b->loosest = fmax(b->loosest, limit);
    store_record_budget(run_record_recorder(m->record), call->name,
                        call->kind == HEAP_CALL_BUDGET_BROKEN ? limit : b->loosest);
    b->seen = true;
    if (call->kind != HEAP_CALL_BUDGET_BROKEN)
        return;
    budget_note_high(b, now_s(m));
    if (!b->broken) {
        b->broken = true;
        b->value = NAN;
        break_budget(m, b);
    }
}

void monitor_take_calls(monitor *m)
{
    heap_probe *probe = target_probe(m->target);
    heap_call call;
    while (probe && m->sampler && !m->stopped && heap_probe_next_call(probe, &call)) {
        if (call.kind == HEAP_CALL_CYCLE && cycles_accept_call(&m->cycles, call.name)) {
            end_cycle(m, &call); /* answered after its reading */
            set_context(m, cycles_predict_level(&m->cycles, call.name), NULL);
            continue;
        }
        if (call.kind != HEAP_CALL_CYCLE)
            take_budget_call(m, &call);
        heap_probe_answer(probe, &call);
    }
}

/* Readings */

static void answer_request(monitor *m, const sample *taken)
{
    const sample_request *asked = &taken->request;
    m->cycle_due |= asked->purpose == FOR_CYCLE;
    if (asked->purpose == FOR_BUDGET)
        report_budget(m, budgets_find(&m->budgets, asked->series), taken->largest_stacks);
    else if (asked->purpose == FOR_OWN_CYCLE)
        heap_probe_answer(target_probe(m->target), &asked->call);
    else if (asked->purpose == FOR_USER || (asked->purpose == FOR_SCRIPT && !m->stopped))
        m->listener.snapshot_taken(m->listener.context,
                                   asked->purpose == FOR_USER ? asked->label : NULL);
    /* The snapshot of a breach must see what broke the budget, not the next level. */
    if (m->cycle_due && !budgets_await_snapshot(&m->budgets)) {
        m->cycle_due = false;
        m->listener.cycle_due(m->listener.context);
    }
}

static void on_sampled(void *context, const sample *taken)
{
    monitor *m = context;
    if (taken->tree->root_gone) {
        m->listener.watched_process_exited(m->listener.context);
    } else if (taken->measures.count) {
        if (m->settings->watch_pid && !taken->probed)
            uv_timer_stop(&m->snapshot_timer); /* there are no stacks */
        target_note_sample(m->target, taken);
        run_record_executable(m->record, taken->tree->executable);
        run_status_note_sample(&m->status, taken);
        apply_budgets(m, taken);
        if (m->analysis && !m->stopped)
            live_analysis_offer(m->analysis, run_record_now(m->record));
    }
    answer_request(m, taken);
    monitor_take_calls(m);
}

static ending check_health(monitor *m)
{
    pl_error cause;
    if (run_record_has_lost_writes(m->record, &cause))
        return ending_of(PL_END_ERROR, "%s", cause.message);
    const cycle_tracker *c = &m->cycles;
    bool expects_calls =
        c->self_driven || (c->ready && !c->has_cycles && run_record_now(m->record)->planned_cycles);
    double waited_s = now_s(m) - c->step_began_s;
    if (expects_calls && waited_s > m->settings->workload.timeout_s)
        return ending_of(PL_END_HUNG, "the target has not called plateau_cycle for %s",
                         pl_duration(waited_s).text);
    return (ending){ 0 };
}

static void on_reading_timer(uv_timer_t *timer)
{
    monitor *m = timer->data;
    if (run_record_check_clock(m->record))
        m->listener.clock_jumped(m->listener.context);
    ending failure = check_health(m);
    if (failure.end)
        m->listener.failed(m->listener.context, &failure);
    else if (!sampler_backlog(m->sampler))
        monitor_read_now(m, m->cycles.ready && !m->cycles.has_cycles ? SNAPSHOT_IF_DUE
                                                                     : SNAPSHOT_NEVER);
}

static void on_snapshot_timer(uv_timer_t *timer)
{
    monitor *m = timer->data;
    if (m->cycles.has_cycles)
        uv_timer_stop(timer);
    else if (m->cycles.ready)
        sampler_offer_snapshot(m->sampler);
}

static void start_timers(monitor *m)
{
    /* A program that has only just been started holds next to nothing, and that is no reading. */
    uint64_t interval_ms = llround(1000 * m->settings->interval_s);
    uv_update_time(m->reading_timer.loop);
    uv_timer_start(&m->reading_timer, on_reading_timer,
                   m->settings->watch_pid ? 0 : PL_MIN(interval_ms, 1000), interval_ms);
    /* A short run without cycles has too few readings to judge its stacks by. */
    uint64_t period_ms = llround(1000 * snapshots_period_s(run_record_now(m->record)->planned_s));
    if (m->snapshots && 2 * period_ms < interval_ms)
        uv_timer_start(&m->snapshot_timer, on_snapshot_timer, period_ms, period_ms);
}

monitor *monitor_open(const monitor_options *options)
{
    monitor *m = PL_NEW(monitor);
    *m = (monitor){ options->settings, options->record, options->target, options->listener,
                    .status.private_bytes = NAN };
    uv_timer_init(options->loop, &m->reading_timer);
    uv_timer_init(options->loop, &m->snapshot_timer);
    m->reading_timer.data = m->snapshot_timer.data = m;
    if (options->analyses)
        m->analysis = live_analysis_open(&(live_analysis_options){
            options->analyses, options->writer, m->record, m, on_analysed });
    return m;
}

bool monitor_begin(monitor *m, pl_error *err)
{
    process_meter *meter = target_open_meter(m->target, err);
    if (!meter)
        return false;
    heap_probe *probe = target_probe(m->target);
    store_recorder *recorder = run_record_recorder(m->record);
    if (m->settings->probe == PROBE_STACKS)
        m->snapshots = snapshots_open(probe, recorder, run_record_window_s(m->record));
    m->sampler = sampler_open(&(sampler_options){ m->reading_timer.loop, meter, probe, m->snapshots,
                                                  recorder, os_time_s(OS_CLOCK_AWAKE) - now_s(m), m,
                                                  on_sampled });
    PL_EACH (bound, m->settings->criteria.budgets)
        budgets_set(&m->budgets, bound->series, bound->value);
    start_timers(m);
    return true;
}

run_status monitor_status(monitor *m)
{
    run_status now = m->status;
    now.run = *run_record_now(m->record);
    now.pid = target_pid(m->target);
    now.level = m->cycles.level;
    return run_status_copy(&now);
}

progress_facts monitor_progress(const monitor *m)
{
    return (progress_facts){ .ready = m->cycles.ready,
                             .has_cycles = m->cycles.has_cycles,
                             .cycles = run_record_now(m->record)->cycles,
                             .step_s = now_s(m) - m->cycles.step_began_s,
                             .longest_cycle_s = m->cycles.longest_s,
                             .hold_s = m->settings->workload.hold_s };
}

bool monitor_saw_oom_kill(const monitor *m)
{
    return m->sampler && sampler_saw_oom_kill(m->sampler);
}

/* Its end */

void monitor_pause(monitor *m, bool target_died)
{
    uv_timer_stop(&m->reading_timer);
    uv_timer_stop(&m->snapshot_timer);
    if (m->snapshots && target_died)
        snapshots_stop_clock(m->snapshots, now_s(m));
}

void monitor_stop(monitor *m)
{
    monitor_pause(m, false);
    m->stopped = true;
}

static void on_step_done(void *context)
{
    monitor *m = context;
    m->step_done(m->listener.context);
}

void monitor_take_last_readings(monitor *m, work_function *done)
{
    sampler *closing = m->sampler;
    m->sampler = NULL;
    m->step_done = done;
    if (closing)
        sampler_close(closing, on_step_done);
    else
        on_step_done(m);
}

void monitor_note_ending(monitor *m, ending *how)
{
    if (how->end == PL_END_BUDGET && m->breach)
        *how = ending_of(PL_END_BUDGET, "%s", m->breach);
    if (how->target_failed && run_record_recorder(m->record))
        raise_alert(m, PL_ALERT_TARGET, true, NULL,
                    pl_format("The run ended because %s.", how->detail));
    PL_EACH (b, m->budgets)
        if (!b->seen)
            run_record_event(m->record, PL_EVENT_BLIND_SPOT,
                             "There was no series %s, so its budget was not applied.", b->series);
}

void monitor_finish_analysis(monitor *m, bool once_more, work_function *done)
{
    m->step_done = done;
    if (m->analysis)
        live_analysis_close(m->analysis, once_more, on_step_done);
    else
        on_step_done(m);
}

void monitor_alert_storage_failure(monitor *m, const pl_error *cause)
{
    raise_alert(m, PL_ALERT_TARGET, true, NULL,
                pl_format("The run could not be stored: %s.", cause->message));
}

static void on_timer_closed(uv_handle_t *timer)
{
    uv_close((uv_handle_t *)&((monitor *)timer->data)->reading_timer, loop_free_owner);
}

void monitor_close(monitor *m)
{
    snapshots_close(m->snapshots);
    cycles_clear(&m->cycles);
    budgets_clear(&m->budgets);
    run_status_clear(&m->status);
    free(m->breach);
    uv_close((uv_handle_t *)&m->snapshot_timer, on_timer_closed);
}
