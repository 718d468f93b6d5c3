/* Holds a live run to its budgets and its guard. */
#include <math.h>

#include "daemon/session/monitor_internal.h"
#include "store/base/text.h"

/* The series that the meter reads only now and then, unless it is told otherwise. */
static bool has_gaps(const char *series)
{
    static const char *const starts[] = { "process/shared", "process/gpu", "process/mappings",
                                          "executable/", "ledger/" };
    for (size_t i = 0; i < PL_COUNT(starts); i++)
        if (pl_starts_with(series, starts[i]))
            return true;
    return false;
}

/* The roles cannot pass the guard together unless one of them passes its share. */
static void set_limits(monitor *m, const monitored_role *r, const machine_memory *machine)
{
    double limit =
        m->settings->watched.count
            ? INFINITY
            : guard_limit_bytes(m->settings->guard_bytes, machine) / (double)m->roles.count;
    bool without_gaps = false;
    PL_EACH (b, r->budgets) {
        without_gaps |= has_gaps(b->series);
        if (pl_series_kind_named(b->series) == PL_SERIES_PRIVATE)
            limit = fmin(limit, fmax(b->limit, 1));
    }
    if (m->sampler)
        sampler_set_limits(m->sampler, r->role->number, limit, without_gaps);
}

void monitor_open_budgets(monitor *m, monitored_role *r)
{
    pl_criteria own = pl_criteria_for_role(&m->settings->criteria, r->role->name);
    PL_EACH (bound, own.budgets)
        PL_PUSH(r->budgets, (budget){ pl_strdup(bound->series), bound->value, .is_users = true });
    pl_criteria_clear(&own);
    set_limits(m, r, &(machine_memory){ 0 });
}

/* The alert waits for a snapshot, which names the largest stacks. */
static void break_budget(monitor *m, const monitored_role *r, budget *broken)
{
    broken->awaits_snapshot = true;
    PL_AUTO char *label = pl_format("%s over budget", broken->series);
    monitor_request(m, (sample_request){ FOR_BUDGET, r->role->number, .snapshot = SNAPSHOT_NOW,
                                         .label = label, .series = broken->series });
    if (!m->settings->criteria.budgets_only_warn)
        m->listener.failed(m->listener.context, &(ending){ .end = PL_END_BUDGET });
}

static void report_budget(monitor *m, const monitored_role *r, budget *b,
                          const char *largest_stacks)
{
    b->awaits_snapshot = false;
    PL_AUTO char *series =
        m->roles.count > 1 ? pl_format("%s:%s", r->role->name, b->series) : pl_strdup(b->series);
    PL_AUTO char *text = budget_describe(b, series, largest_stacks),
                 *message = pl_format("%s.", text);
    if (!m->breach)
        m->breach = pl_strdup(text);
    monitor_deliver_alert(m, &(pl_alert){ run_record_time_s(m->record), PL_ALERT_BUDGET, b->broken,
                                          series, message, NULL, NAN, NAN });
}

void monitor_report_breach(monitor *m, const sample *taken)
{
    const monitored_role *r = &m->roles.items[taken->request.role];
    report_budget(m, r, budgets_find(&r->budgets, taken->request.series), taken->largest_stacks);
}

bool monitor_awaits_breach(const monitor *m)
{
    PL_EACH (r, m->roles)
        if (budgets_await_snapshot(&r->budgets))
            return true;
    return false;
}

static void apply_to_role(monitor *m, monitored_role *r, const role_sample *taken, double time_s)
{
    PL_EACH (b, r->budgets) {
        if (!budget_changes(b, &taken->measures, time_s))
            continue;
        if (b->broken && !m->stopped)
            break_budget(m, r, b);
        else
            report_budget(m, r, b, NULL);
    }
    if (!isnan(taken->tree->private_bytes) || !taken->tree->processes)
        r->private_bytes = fmax(taken->tree->private_bytes, 0);
    set_limits(m, r, &taken->tree->machine);
}

void monitor_apply_budgets(monitor *m, const sample *taken)
{
    double held_bytes = 0;
    size_t largest = 0; /* whose figures of the machine are the freshest */
    for (size_t i = 0; i < taken->role_count; i++) {
        apply_to_role(m, &m->roles.items[i], &taken->roles[i], taken->time_s);
        held_bytes += m->roles.items[i].private_bytes;
        largest =
            m->roles.items[i].private_bytes > m->roles.items[largest].private_bytes ? i : largest;
    }
    if (held_bytes > 0)
        run_status_note_private(&m->status, taken->time_s, held_bytes);
    ending guarded =
        ending_by_guard(m->settings->guard_bytes, held_bytes, &taken->roles[largest].tree->machine);
    if (guarded.end && !m->settings->watched.count && target_is_running(m->target)) {
        m->listener.failed(m->listener.context, &guarded);
        target_stop(m->target, STOP_BY_FORCE);
    }
}

/* A budget from the command line overrules the target's own. */
void monitor_take_budget_call(monitor *m, monitored_role *r, const heap_call *call)
{
    double limit = call->bytes > 0 ? call->bytes : INFINITY;
    budget *b = budgets_find(&r->budgets, call->name);
    if ((b && b->is_users) || !(b = budgets_set(&r->budgets, call->name, limit)))
        return;
    /* The report holds all readings to one figure, which must fail none that was within its own. */
    b->loosest = fmax(b->loosest, limit);
    store_record_budget(r->recorder, call->name,
                        call->kind == HEAP_CALL_BUDGET_BROKEN ? limit : b->loosest);
    if (call->kind != HEAP_CALL_BUDGET_BROKEN)
        return;
    budget_note_high(b, run_record_time_s(m->record));
    if (!b->broken) {
        b->broken = true;
        b->value = NAN;
        break_budget(m, r, b);
    }
}

bool monitor_check_bounds(const monitor *m, pl_error *err)
{
    PL_AUTO_OF(pl_strings) names = { 0 };
    PL_EACH (series, m->status.series) {
        pl_strings_add(&names, series->name);
        PL_PUSH(names, pl_format("%s:%s", m->status.roles.items[series->role], series->name));
    }
    bool ok = pl_criteria_check_series(&m->settings->criteria, &names, err);
    return ok;
}
