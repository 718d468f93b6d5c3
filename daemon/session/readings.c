#include <math.h>
#include <string.h>

#include "daemon/session/state.h"
#include "report/text/explain.h"

#define START_UP_S 0.5 /* a launcher's helpers, and a daemon's forks, come and go within this */
enum { MAX_WAITING_CYCLES = 64, MAX_SHOWN_SERIES = 512 };

static void deliver_alert(session *s, const pl_alert *alert)
{
    store_record_alert(s->recorder, alert);
    if (s->listener.alert)
        s->listener.alert(s->listener.context, s, alert);
}

void readings_raise_alert(session *s, pl_alert_kind kind, bool firing, const char *series,
                          const char *message)
{
    deliver_alert(s, &(pl_alert){ .time_s = session_time_s(s),
                                  .kind = kind,
                                  .firing = firing,
                                  .series = (char *)series,
                                  .message = (char *)message,
                                  .rate_per_hour = NAN,
                                  .time_to_limit_s = NAN });
}

static struct session_series *shown_series(session *s, const char *name)
{
    uint32_t number = pl_index_find(&s->series_names, name, strlen(name));
    if (number == PL_NONE && s->series.count < MAX_SHOWN_SERIES) {
        number = pl_index_add(&s->series_names, name, strlen(name));
        PL_PUSH(s->series, (struct session_series){ .name = pl_strdup(name),
                                                    .value = NAN,
                                                    .rate_per_hour = NAN,
                                                    .time_to_limit_s = NAN });
    }
    return number == PL_NONE ? NULL : &s->series.items[number];
}

static void on_looked(void *context, const findings *found, const pl_alerts *alerts)
{
    session *s = context;
    if (!found)
        return;
    s->verdict = found->verdict;
    pl_replace(&s->reason, found->lead ? explain_series(found, found->lead).text : NULL);
    PL_EACH (finding, found->series) {
        struct session_series *shown = shown_series(s, finding->series->name);
        if (!shown)
            continue;
        shown->verdict = finding->trend.verdict;
        shown->rate_per_hour = finding->trend.rate_per_hour;
        shown->time_to_limit_s = finding->trend.time_to_limit_s;
    }
    PL_EACH (alert, *alerts)
        deliver_alert(s, alert);
}

static int32_t cycle_under_way(const session *s)
{
    return s->has_cycles && s->cycle ? s->cycle + !s->cycle_open : PL_NO_CYCLE;
}

void readings_request(session *s, purpose why, snapshot_wish snapshot, const char *label)
{
    sampler_request(s->sampler, &(sample_request){ .purpose = why,
                                                   .cycle = cycle_under_way(s),
                                                   .snapshot = snapshot,
                                                   .label = label });
}

void readings_stamp_births(session *s)
{
    if (s->snapshots && session_is_live(s))
        snapshots_set_context(s->snapshots, session_time_s(s), s->level, s->phase_name);
}

void readings_begin_cycle(session *s, int32_t number)
{
    s->cycle = number;
    s->cycle_open = true;
    s->step_began_s = session_time_s(s);
    pl_replace(&s->level, NULL);
    pl_replace(&s->phase_name, NULL);
    readings_stamp_births(s);
}

static bool is_last_cycle(const session *s)
{
    return s->phase == SESSION_WINDING_DOWN ||
           (s->run.planned_cycles && s->run.cycles >= s->run.planned_cycles) ||
           s->run.cycles == INT32_MAX - 1;
}

void readings_end_cycle(session *s, const heap_call *call)
{
    if (!session_is_live(s))
        return;
    double now_s = session_time_s(s);
    s->cycle_open = false;
    s->run.cycles = s->cycle;
    s->longest_cycle_s = fmax(s->longest_cycle_s, now_s - s->step_began_s);
    store_record_cycle(s->recorder, s->cycle, s->level, s->step_began_s, now_s);
    s->step_began_s = now_s;
    bool last = is_last_cycle(s);
    sample_request request = { .purpose = call ? FOR_TARGETS_CYCLE : FOR_CYCLE,
                               .call = call ? *call : (heap_call){ 0 },
                               .cycle = s->cycle,
                               .ends_cycle = true,
                               .snapshot = last ? SNAPSHOT_LAST : SNAPSHOT_IF_DUE };
    if (call && !last && sampler_backlog(s->sampler) > MAX_WAITING_CYCLES)
        heap_probe_answer(s->probe, call);
    else
        sampler_request(s->sampler, &request);
    /* A target may well exit by itself after the last cycle that was asked of it. */
    bool failing = s->phase == SESSION_SETTLING && s->ending.end != PL_END_TARGET_EXITED;
    if (last && !failing)
        shutdown_conclude(s, &(ending){ .end = s->asked_end ? s->asked_end : PL_END_COMPLETED });
}

static void break_budget(session *s, budget *broken)
{
    broken->untold = true;
    char *label = pl_format("%s over budget", broken->series);
    sampler_request(s->sampler, &(sample_request){ .purpose = FOR_BUDGET,
                                                   .cycle = cycle_under_way(s),
                                                   .snapshot = SNAPSHOT_NOW,
                                                   .label = label,
                                                   .series = broken->series });
    free(label);
    if (!s->settings.criteria.budgets_only_warn)
        shutdown_conclude(s, &(ending){ .end = PL_END_BUDGET });
}

static void report_budget(session *s, budget *b, const char *largest_stacks)
{
    b->untold = false;
    char *text = budget_describe(b, largest_stacks), *message = pl_format("%s.", text);
    if (s->ending.end == PL_END_BUDGET && !*s->ending.detail)
        s->ending = ending_of(PL_END_BUDGET, "%s", text);
    readings_raise_alert(s, PL_ALERT_BUDGET, b->broken, b->series, message);
    free(message);
    free(text);
}

static void hold_to_budgets(session *s, const sample *taken)
{
    PL_EACH (b, s->budgets) {
        if (!budget_changes(b, taken))
            continue;
        if (b->broken && session_is_live(s))
            break_budget(s, b);
        else
            report_budget(s, b, NULL);
    }
    char *violation = s->target ? guard_violation(s->settings.guard_bytes, taken) : NULL;
    if (violation) {
        ending guarded = ending_of(PL_END_OUT_OF_MEMORY, "%s", violation);
        shutdown_conclude(s, &guarded);
        target_stop(s->target, true);
    }
    free(violation);
}

/* A budget from the command line overrules the target's own. */
static void take_budget_call(session *s, const heap_call *call)
{
    bool ours = !isnan(pl_bound_on(&s->settings.criteria.budgets, call->name));
    double limit = call->bytes > 0 ? call->bytes : INFINITY;
    budget *b = ours ? NULL : budgets_set(&s->budgets, call->name, limit);
    if (!b)
        return;
    /* The report holds all readings to one figure, which must fail none that was within its own. */
    b->loosest = fmax(b->loosest, limit);
    store_record_budget(s->recorder, call->name,
                        call->kind == HEAP_CALL_BUDGET_BROKEN ? limit : b->loosest);
    b->seen = true;
    if (call->kind != HEAP_CALL_BUDGET_BROKEN)
        return;
    budget_note_high(b, session_time_s(s));
    if (!b->broken) {
        b->broken = true;
        b->value = NAN;
        break_budget(s, b);
    }
}

static void take_cycle_call(session *s, const heap_call *call)
{
    s->has_cycles = s->drives_itself = true;
    s->cycle++;
    pl_replace(&s->level, *call->name ? call->name : NULL);
    readings_end_cycle(s, call);
    if (s->snapshots && session_is_live(s))
        snapshots_set_context(s->snapshots, session_time_s(s),
                              rotation_next(&s->rotation, call->name), NULL);
}

void readings_take_calls(session *s)
{
    heap_call call;
    while (s->probe && session_is_live(s) && heap_probe_next_call(s->probe, &call)) {
        if (call.kind == HEAP_CALL_CYCLE && (s->drives_itself || !s->has_cycles) && s->ready) {
            take_cycle_call(s, &call); /* answered after its reading */
            continue;
        }
        if (call.kind != HEAP_CALL_CYCLE)
            take_budget_call(s, &call);
        heap_probe_answer(s->probe, &call);
    }
}

static void on_call(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    readings_take_calls(poll->data);
}

static void note_sample(session *s, const sample *taken)
{
    if (session_is_live(s))
        s->run.duration_s = taken->time_s;
    if (!isnan(taken->private_bytes))
        s->private_bytes = taken->private_bytes;
    s->largest_pid = taken->largest_pid;
    if (s->settings.watch_pid && !taken->probed)
        uv_timer_stop(&s->glance); /* there are no stacks to glance at */
    s->had_company = taken->processes > 1 && taken->time_s > START_UP_S;
    if (!s->pid && session_is_live(s))
        s->pid = taken->largest_pid;
    if (taken->executable &&
        (!s->run.executable || strcmp(taken->executable, s->run.executable) != 0)) {
        pl_replace(&s->run.executable, taken->executable);
        store_record_run(s->recorder, &s->run);
    }
    PL_EACH (measure, *taken->measures) {
        struct session_series *shown = shown_series(s, measure->name);
        if (shown) {
            shown->unit = measure->unit;
            shown->value = measure->value;
        }
    }
}

static void answer(session *s, const sample *taken)
{
    const sample_request *request = taken->request;
    s->next_cycle_due |= request->purpose == FOR_CYCLE;
    if (request->purpose == FOR_BUDGET)
        report_budget(s, budgets_find(&s->budgets, request->series), taken->largest_stacks);
    else if (request->purpose == FOR_TARGETS_CYCLE)
        heap_probe_answer(s->probe, &request->call);
    else if (request->purpose == FOR_USER && s->listener.snapshot_taken)
        s->listener.snapshot_taken(s->listener.context, s, request->label);
    else if (request->purpose == FOR_SCRIPT && session_is_live(s))
        scenario_snapshot_taken(s->scenario);
    /* The snapshot of a breach must see what broke the budget, not the next level. */
    if (s->next_cycle_due && s->phase <= SESSION_WINDING_DOWN && !budgets_any_untold(&s->budgets)) {
        s->next_cycle_due = false;
        scenario_next_cycle(s->scenario);
    }
}

static void on_sampled(void *context, const sample *taken)
{
    session *s = context;
    if (taken->root_gone) {
        shutdown_target_exited(s, STATUS_UNKNOWN);
    } else if (taken->measures->count) {
        note_sample(s, taken);
        hold_to_budgets(s, taken);
        if (s->looks && session_is_live(s))
            looks_offer(s->looks, &s->run);
    }
    answer(s, taken);
    readings_take_calls(s);
}

static void note_clock(session *s)
{
    clock_reading now = run_clock_read();
    char *disturbance = run_clock_disturbance(&s->latest_tick, &now);
    s->latest_tick = now;
    if (disturbance) {
        store_record_event(s->recorder, session_time_s(s), PL_EVENT_NOTE, disturbance);
        shutdown_arm_deadline(s);
    }
    free(disturbance);
}

static void check_health(session *s)
{
    pl_error cause;
    bool expects_calls = s->drives_itself || (s->ready && !s->has_cycles && s->run.planned_cycles);
    double waited_s = session_time_s(s) - s->step_began_s;
    ending failure = { 0 };
    if (store_writer_losses(s->writer, &cause) != s->losses_before)
        failure = ending_of(PL_END_ERROR, "%s", cause.message);
    else if (expects_calls && waited_s > s->settings.drive.timeout_s)
        failure = ending_of(PL_END_HUNG, "the target has not called plateau_cycle for %s",
                            pl_duration(waited_s).text);
    if (failure.end)
        shutdown_conclude(s, &failure);
}

static void on_tick(uv_timer_t *tick)
{
    session *s = tick->data;
    note_clock(s);
    check_health(s);
    if (session_is_live(s) && !sampler_backlog(s->sampler))
        readings_request(s, FOR_INTERVAL,
                         s->ready && !s->has_cycles ? SNAPSHOT_IF_DUE : SNAPSHOT_NEVER, NULL);
}

static void on_glance(uv_timer_t *glance)
{
    session *s = glance->data;
    if (s->has_cycles || !session_is_live(s))
        uv_timer_stop(glance);
    else if (s->ready)
        sampler_glance(s->sampler);
}

/* A short run without cycles has too few readings to judge its stacks by. */
static void start_glances(session *s)
{
    uint64_t period_ms = llround(1000 * snapshots_period_s(s->run.planned_s));
    if (s->snapshots && (double)period_ms < 1000 * s->settings.interval_s / 2)
        uv_timer_start(&s->glance, on_glance, period_ms, period_ms);
}

bool readings_begin(session *s, pid_t root, pl_error *err)
{
    if (s->settings.probe == PROBE_STACKS) {
        s->snapshots = snapshots_open(s->probe, s->recorder);
        snapshots_set_window(s->snapshots, s->settings.criteria.window_s);
    }
    readings_stamp_births(s);
    tree_scope watched = s->settings.no_children ? TREE_ROOT_ALONE : TREE_WITH_ROOT;
    tree_scope scope = s->target ? TREE_SUPERVISED : watched;
    s->sampler = sampler_open(&(sampler_options){ s->loop, root, scope, s->probe, s->snapshots,
                                                  s->recorder, s->start, s, on_sampled },
                              err);
    if (!s->sampler)
        return false;
    PL_EACH (bound, s->settings.criteria.budgets)
        budgets_set(&s->budgets, bound->series, bound->value);
    if (!s->settings.drive.dry_run)
        s->looks = looks_open(&(looks_options){ s->loop, s->writer, s->recorder,
                                                s->settings.criteria.window_s, s, on_looked });
    s->polling_calls =
        s->probe && uv_poll_init(s->loop, &s->calls, heap_probe_call_fd(s->probe)) == 0;
    if (s->polling_calls) {
        s->calls.data = s;
        s->open_handles++;
        uv_poll_start(&s->calls, UV_READABLE, on_call);
    }
    /* A program that has only just been started holds next to nothing, and that is no reading. */
    uint64_t interval_ms = llround(1000 * s->settings.interval_s);
    uint64_t first_ms = s->target ? (uint64_t)fmin((double)interval_ms, 1000) : 0;
    uv_update_time(s->loop);
    uv_timer_start(&s->tick, on_tick, first_ms, interval_ms);
    start_glances(s);
    return true;
}
