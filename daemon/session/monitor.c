#include <math.h>
#include <stdarg.h>

#include "daemon/session/monitor_internal.h"
#include "store/base/loop.h"
#include "store/base/os/system.h"

enum { MAX_WAITING_CYCLES = 64, MAX_WAITING_SNAPSHOTS = 16 };
enum { START_UP_READINGS = 3 }; /* which a wrapper may need to start its program */

static double now_s(const monitor *m)
{
    return run_record_time_s(m->record);
}

void monitor_deliver_alert(monitor *m, const pl_alert *alert)
{
    store_record_alert(run_record_recorder(m->record), alert);
    run_status_note_alert(&m->status, alert);
    m->listener.alert(m->listener.context, alert);
}

void monitor_alert_about_target(monitor *m, const char *format, ...)
{
    char message[2048];
    va_list words;
    va_start(words, format);
    vsnprintf(message, sizeof message, format, words);
    va_end(words);
    if (run_record_recorder(m->record))
        monitor_deliver_alert(
            m, &(pl_alert){ now_s(m), PL_ALERT_TARGET, true, NULL, message, NULL, NAN, NAN });
}

static void on_analysed(void *context, const findings *found, const pl_alerts *alerts)
{
    monitor *m = context;
    run_status_note_findings(&m->status, found);
    PL_EACH (alert, *alerts)
        monitor_deliver_alert(m, alert);
}

void monitor_request(monitor *m, sample_request wanted)
{
    wanted.cycle = cycles_under_way(&m->cycles);
    sampler_request(m->sampler, &wanted);
}

void monitor_read_now(monitor *m, snapshot_mode snapshot)
{
    if (m->sampler)
        monitor_request(m, (sample_request){ FOR_INTERVAL, .snapshot = snapshot });
}

bool monitor_snapshot(monitor *m, const char *label, bool for_script, snapshot_mode mode,
                      pl_error *err)
{
    if (!m->sampler || (m->stopped && !for_script))
        return pl_fail(err, "the run is starting or ending");
    if (!for_script && m->settings->probe != PROBE_STACKS)
        return pl_fail(err, "a snapshot needs --probe stacks");
    if (!for_script && sampler_backlog(m->sampler) > MAX_WAITING_SNAPSHOTS)
        return pl_fail(err, "too many snapshots are waiting already");
    monitor_request(m, (sample_request){ for_script ? FOR_SCRIPT : FOR_USER, .snapshot = mode,
                                         .label = label });
    return true;
}

static bool marks_at_end(const session_settings *settings)
{
    return settings->probe == PROBE_STACKS &&
           (settings->holders == HOLDERS_ON ||
            (settings->holders == HOLDERS_AUTO && !settings->watched.count));
}

static snapshot_mode snapshot_for_look(const monitor *m)
{
    return marks_at_end(m->settings) ? SNAPSHOT_WITH_HOLDERS : SNAPSHOT_NOW;
}

bool monitor_can_look(const monitor *m)
{
    return m->analysis && m->sampler && m->cycles.ready;
}

void monitor_look(monitor *m)
{
    m->look = m->cycles.has_cycles ? LOOK_AFTER_CYCLE : LOOKING;
    if (m->look == LOOKING)
        monitor_request(
            m, (sample_request){ FOR_INTERVAL, .is_look = true, .snapshot = snapshot_for_look(m) });
}

/* Cycles */

/* Blocks that are born from now on belong to these. */
static void set_context(monitor *m, const char *level, const char *phase)
{
    PL_EACH (r, m->roles)
        if (!m->stopped)
            snapshots_set_context(r->snapshots, now_s(m), level, phase);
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
    bool is_look = m->look == LOOK_AFTER_CYCLE && !last;
    m->look = is_look ? LOOKING : m->look;
    if (call && !last && !is_look && sampler_backlog(m->sampler) > MAX_WAITING_CYCLES)
        heap_probe_answer(m->cycling_role->probe, call);
    else
        sampler_request(m->sampler, &(sample_request){ .purpose = call ? FOR_OWN_CYCLE : FOR_CYCLE,
                                                       .call = call ? *call : (heap_call){ 0 },
                                                       .cycle = cycles->number,
                                                       .ends_cycle = true,
                                                       .is_look = is_look,
                                                       .snapshot = last      ? SNAPSHOT_LAST
                                                                   : is_look ? snapshot_for_look(m)
                                                                             : SNAPSHOT_IF_DUE });
    if (last)
        m->listener.last_cycle_ended(m->listener.context);
}

void monitor_end_cycle(monitor *m)
{
    if (!m->stopped)
        end_cycle(m, NULL);
}

/* One role's calls end the cycles: the first to make one. Once the run is over, only a crash is
 * answered, so that the target waits for its last readings. */
static void take_calls_of(monitor *m, monitored_role *r)
{
    heap_probe *probe = r->role->probe;
    heap_call call;
    while (heap_probe_next_call(probe, &call)) {
        if (call.kind == HEAP_CALL_CRASH) {
            m->listener.crashing(m->listener.context, r->role, &call);
            heap_probe_answer(probe, &call);
        }
        if (call.kind == HEAP_CALL_CRASH || m->stopped)
            continue;
        if (call.kind == HEAP_CALL_CYCLE && (!m->cycling_role || m->cycling_role == r->role) &&
            cycles_accept_call(&m->cycles, call.name)) {
            m->cycling_role = r->role;
            end_cycle(m, &call); /* answered after its reading */
            set_context(m, cycles_predict_level(&m->cycles, call.name), NULL);
            continue;
        }
        if (call.kind != HEAP_CALL_CYCLE)
            monitor_take_budget_call(m, r, &call);
        heap_probe_answer(probe, &call);
    }
}

void monitor_take_calls(monitor *m)
{
    PL_EACH (r, m->roles)
        take_calls_of(m, r);
}

/* Readings */

/* The snapshot of a breach must see what broke the budget, not the next level. */
static void release_cycle(monitor *m)
{
    if (m->cycle_due && !monitor_awaits_breach(m) && m->look != LOOKING) {
        m->cycle_due = false;
        m->listener.cycle_due(m->listener.context);
    }
}

static void on_looked(void *context, pl_verdict verdict, bool only_held)
{
    monitor *m = context;
    m->look = NOT_LOOKING;
    m->listener.looked(m->listener.context, verdict, only_held);
    release_cycle(m);
}

static void answer_request(monitor *m, const sample *taken)
{
    const sample_request *asked = &taken->request;
    m->cycle_due |= asked->purpose == FOR_CYCLE;
    if (asked->purpose == FOR_BUDGET)
        monitor_report_breach(m, taken);
    else if (asked->purpose == FOR_OWN_CYCLE)
        heap_probe_answer(m->cycling_role->probe, &asked->call);
    else if (asked->purpose == FOR_USER || (asked->purpose == FOR_SCRIPT && !m->stopped))
        m->listener.snapshot_taken(m->listener.context,
                                   asked->purpose == FOR_USER ? asked->label : NULL);
    if (asked->is_look && !m->stopped)
        live_analysis_look(m->analysis, on_looked);
    release_cycle(m);
}

static void note_role(monitor *m, monitored_role *r, const tree_state *tree, double time_s)
{
    monitor_note_unread_programs(m, r, tree);
    monitor_note_wrappers(m, r, tree, time_s);
    if (tree->root_gone)
        m->listener.watched_role_gone(m->listener.context, r->role);
    run_record_executable(m->record, r->role->number, tree->executable);
    r->suspended_since_s = tree->suspended ? fmin(r->suspended_since_s, time_s) : NAN;
    r->longest_suspended_s = fmax(r->longest_suspended_s, time_s - r->suspended_since_s);
}

static void on_sampled(void *context, const sample *taken)
{
    monitor *m = context;
    bool measured = false, probed = false;
    for (size_t i = 0; i < taken->role_count; i++) {
        note_role(m, &m->roles.items[i], taken->roles[i].tree, taken->time_s);
        measured |= taken->roles[i].measures.count > 0;
        probed |= taken->roles[i].probed;
    }
    if (measured) {
        if (m->settings->watched.count && !probed)
            uv_timer_stop(&m->snapshot_timer); /* there are no stacks */
        target_note_sample(m->target, taken);
        run_status_note_sample(&m->status, taken);
        monitor_apply_budgets(m, taken);
        if (m->analysis && !m->stopped)
            live_analysis_offer(m->analysis, run_record_now(m->record));
    }
    answer_request(m, taken);
    monitor_take_calls(m);
}

static const char *subject_of(const monitor *m, const role *r)
{
    return m->roles.count > 1 ? r->name : "the target";
}

ending monitor_check_input(monitor *m, double limit_s)
{
    double wait_s;
    program *slowest = target_slowest_reader(m->target, &wait_s);
    if (!slowest || wait_s < limit_s)
        return (ending){ 0 };
    target_blame(m->target, slowest);
    return ending_by_unread_input(subject_of(m, slowest->role), wait_s);
}

ending monitor_check_suspension(monitor *m)
{
    ending found = { 0 };
    PL_EACH (r, m->roles)
        if (!found.end)
            found = ending_by_suspension(subject_of(m, r->role), r->longest_suspended_s, now_s(m));
    double suspended_s;
    const char *helper = target_longest_suspended_helper(m->target, &suspended_s);
    return found.end || !helper ? found : ending_by_suspended_helper(helper, suspended_s, now_s(m));
}

ending monitor_check_wrappers(monitor *m)
{
    ending found = { 0 };
    PL_EACH (r, m->roles)
        if (!found.end && r->only_wrappers_readings > START_UP_READINGS)
            found = ending_by_lone_wrapper(
                subject_of(m, r->role), r->had_program || target_lacks_command(m->target, r->role),
                r->only_wrappers_s, r->read_at_s - r->program_seen_s, now_s(m));
    return found;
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
    return monitor_check_input(m, m->settings->workload.timeout_s + m->settings->workload.hold_s);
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
                   m->settings->watched.count ? 0 : PL_MIN(interval_ms, 1000), interval_ms);
    /* A short run without cycles has too few readings to judge its stacks by. */
    uint64_t period_ms = llround(1000 * snapshots_period_s(run_record_now(m->record)->planned_s));
    if (m->settings->probe == PROBE_STACKS && 2 * period_ms < interval_ms)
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
        m->analysis = live_analysis_open(
            &(live_analysis_options){ options->analyses, options->writer, m->record, m, on_analysed,
                                      marks_at_end(m->settings) });
    return m;
}

bool monitor_add_program(monitor *m, const program *p, pl_error *err)
{
    if (p->role->number < m->roles.count) {
        sampler_add_root(m->sampler, p->role->number, program_tree(p));
        m->roles.items[p->role->number].launched++;
        return true;
    }
    process_meter *meter = target_open_meter(m->target, p, err);
    if (!meter)
        return false;
    monitored_role r = { p->role, run_record_add_role(m->record, p->role->name),
                         .suspended_since_s = NAN };
    r.snapshots = snapshots_open(p->role->probe, r.recorder, run_record_window_s(m->record));
    snapshots_set_marking(r.snapshots, m->settings->holders_limit_bytes, marks_at_end(m->settings));
    if (!m->sampler) {
        m->sampler = sampler_open(&(sampler_options){ m->reading_timer.loop,
                                                      os_time_s(OS_CLOCK_AWAKE) - now_s(m), m,
                                                      on_sampled, monitor_count_programs });
        start_timers(m);
    }
    sampler_add_role(m->sampler, &(sampled_role){ p->role->name, meter, p->role->probe, r.snapshots,
                                                  r.recorder, p->role->runtimes });
    pl_strings_add(&m->status.roles, p->role->name);
    PL_PUSH(m->roles, r);
    monitor_open_budgets(m, &PL_LAST(m->roles));
    return true;
}

run_status monitor_status(monitor *m)
{
    run_status now = m->status;
    now.run = *run_record_now(m->record);
    const program *first = target_program(m->target, PROGRAM_TARGET);
    now.pid = first ? first->pid : 0;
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

char *monitor_place(const monitor *m)
{
    return cycles_place(&m->cycles);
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
    PL_EACH (r, m->roles)
        if (target_died && !target_running_in(m->target, r->role))
            snapshots_stop_clock(r->snapshots, now_s(m));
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

const char *monitor_breach(const monitor *m)
{
    return m->breach;
}

void monitor_finish_analysis(monitor *m, bool once_more, work_function *done)
{
    m->step_done = done;
    if (m->analysis)
        live_analysis_close(m->analysis, once_more, on_step_done);
    else
        on_step_done(m);
}

static void on_timer_closed(uv_handle_t *timer)
{
    uv_close((uv_handle_t *)&((monitor *)timer->data)->reading_timer, loop_free_owner);
}

void monitor_close(monitor *m)
{
    PL_EACH (r, m->roles) {
        snapshots_close(r->snapshots);
        budgets_clear(&r->budgets);
    }
    free(m->roles.items);
    cycles_clear(&m->cycles);
    run_status_clear(&m->status);
    free(m->breach);
    uv_close((uv_handle_t *)&m->snapshot_timer, on_timer_closed);
}
