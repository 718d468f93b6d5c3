#include "daemon/session/crashes.h"

#include <string.h>

#include "store/base/loop.h"

#define GATHER_S 0.3 /* for the other sources, and to see whether the run goes on */
#define PASSED_ON_WITHIN_S 2.0
enum { MAX_RECENT = 64, MAX_EVENTS = 100, MAX_KINDS = 10, ALERT_AGAIN_FACTOR = 10 };

typedef struct {
    int pid;
    const role *role;
    char *program, *what, *place;
    double time_s;
    crash_weight weight;
    bool ends_run, recorded;
    pl_profile *stack;
} crash;

struct crash_log {
    uv_timer_t timer;
    run_record *record;
    monitor *monitor;
    const target *target;
    work_queue *queue; /* whose thread has the stacks */
    crash_stacks stacks;
    work_function *closed;
    void *context;
    PL_LIST(crash) recent;
    size_t count, recorded, unknown_ends;
    bool any_exited;
    struct {
        size_t count;
        char *first;
    } failed_ends[2];                   /* by a status, and by a signal */
    size_t untold[CRASH_FAILS_RUN + 1]; /* by weight: those that the ending does not tell of */
    char *first[CRASH_FAILS_RUN + 1];   /* of them, in words */
    pl_strings alerted;                 /* programs with their causes */
    size_t alert_at;                    /* the count at which one is due anyway */
};

crash_log *crash_log_open(uv_loop_t *loop, run_record *record, monitor *m, const target *t)
{
    crash_log *log = PL_NEW(crash_log);
    *log = (crash_log){ .timer.data = log,
                        .record = record,
                        .monitor = m,
                        .target = t,
                        .alert_at = ALERT_AGAIN_FACTOR };
    uv_timer_init(loop, &log->timer);
    log->queue = work_queue_open(loop, false);
    return log;
}

/* "process 42 (game, role bot) died of SIGSEGV in cycle 12, level swamp" */
static char *describe(const crash_log *log, const crash *c)
{
    pl_buffer text = { 0 };
    bool has_roles = target_role_count(log->target) > 1;
    pl_buffer_printf(&text, "process %d", c->pid);
    if (c->program || has_roles)
        pl_buffer_printf(&text, " (%s%s%s%s)", c->program ? c->program : "",
                         c->program && has_roles ? ", " : "", has_roles ? "role " : "",
                         has_roles ? c->role->name : "");
    pl_buffer_printf(&text, " %s%s", c->what,
                     c->weight == CRASH_WHEN_STOPPED ? " while it was being stopped" : c->place);
    return pl_buffer_take(&text);
}

static const char *verb_for_all(const crash_log *log)
{
    return log->any_exited ? "failed" : "crashed";
}

/* A worker may crash all night. Each kind of crash is news once, and so is each tenfold. */
static void alert(crash_log *log, const crash *c, const char *text)
{
    PL_AUTO char *kind =
        pl_format("%s %s %s", c->role->name, c->program ? c->program : "", c->what);
    bool is_new = log->alerted.count < MAX_KINDS && !pl_strings_has(&log->alerted, kind);
    if (is_new) {
        pl_strings_add(&log->alerted, kind);
        monitor_alert_about_target(log->monitor, "P%s.", text + 1);
    } else if (log->recorded >= log->alert_at) {
        log->alert_at *= ALERT_AGAIN_FACTOR;
        monitor_alert_about_target(log->monitor, "%zu processes have %s. The latest: %s.",
                                   log->recorded, verb_for_all(log), text);
    }
}

typedef struct {
    crash_log *log;
    pl_event event;
    pl_profile *stack;
} event_task;

static void describe_stack(void *context)
{
    event_task *task = context;
    task->event.detail = (char *)crash_stack_text(&task->log->stacks, task->stack);
}

static void store_event(void *context)
{
    PL_AUTO event_task *task = context;
    store_record_detailed_event(run_record_recorder(task->log->record), &task->event);
    crash_stack_free(task->stack);
    free(task->event.text);
}

static void record(crash_log *log, crash *c)
{
    PL_AUTO char *text = describe(log, c);
    c->recorded = true;
    if (++log->recorded <= MAX_EVENTS || c->ends_run) {
        event_task task = { log,
                            { c->time_s, PL_EVENT_CRASH, pl_format("P%s.", text + 1), NULL },
                            c->stack };
        work_queue_push(log->queue, describe_stack, store_event, pl_copy(&task, sizeof task));
        c->stack = NULL;
    }
    if (!c->ends_run) {
        alert(log, c, text);
        if (!log->untold[c->weight]++) {
            log->first[c->weight] = pl_strdup(text);
            if (c->weight == CRASH_FAILS_RUN)
                run_record_target_failed(log->record, text);
        }
    }
}

static void record_waiting(uv_timer_t *timer)
{
    crash_log *log = timer->data;
    PL_EACH (c, log->recent)
        if (!c->recorded)
            record(log, c);
}

static void forget_oldest(crash_log *log)
{
    crash *oldest = log->recent.items;
    if (!oldest->recorded)
        record(log, oldest);
    free(oldest->program);
    free(oldest->what);
    free(oldest->place);
    crash_stack_free(oldest->stack);
    memmove(oldest, oldest + 1, --log->recent.count * sizeof *oldest);
}

static crash *find_known(const crash_log *log, const crash_facts *facts, double time_s)
{
    crash *found = NULL;
    PL_EACH (c, log->recent) {
        bool is_childs = facts->passed_on && c->role == facts->role &&
                         !strcmp(c->what, facts->what) && time_s - c->time_s < PASSED_ON_WITHIN_S;
        if (c->pid == facts->pid)
            return c;
        found = is_childs ? c : found;
    }
    /* One that has been let pass cannot stand for one that fails the run. */
    return found && (!found->recorded || found->weight >= facts->weight) ? found : NULL;
}

size_t crash_log_add(crash_log *log, const crash_facts *facts)
{
    double time_s = run_record_now(log->record)->duration_s;
    crash *known = find_known(log, facts, time_s);
    if (known) {
        if (!known->program && known->pid == facts->pid)
            known->program = pl_strdup(facts->program);
        known->weight = PL_MAX(known->weight, facts->weight);
        known->ends_run |= facts->ends_run;
        crash_stack_free(
            facts->stack); /* the probe is the first to tell, so this is a second thread's */
        return 0;
    }
    log->any_exited |= facts->exited;
    if (log->recent.count == MAX_RECENT)
        forget_oldest(log);
    PL_PUSH(log->recent, (crash){ facts->pid, facts->role, pl_strdup(facts->program),
                                  pl_strdup(facts->what), monitor_place(log->monitor), time_s,
                                  facts->weight, facts->ends_run, false, facts->stack });
    if (!uv_is_active((uv_handle_t *)&log->timer))
        loop_start_timer(&log->timer, record_waiting, GATHER_S);
    return ++log->count;
}

static bool has_crashed(const crash_log *log, int pid)
{
    PL_EACH (c, log->recent)
        if (c->pid == pid)
            return true;
    return false;
}

void crash_log_add_failed_end(crash_log *log, int pid, const char *name, const process_exit *how)
{
    bool signalled = how->kind != EXIT_NORMAL;
    if (has_crashed(log, pid) || log->failed_ends[signalled].count++)
        return;
    log->failed_ends[signalled].first =
        signalled ? pl_format("process %d (%s) died of %s", pid, name, how->cause)
                  : pl_format("process %d (%s) exited with status %d", pid, name, how->status);
}

void crash_log_add_unknown_end(crash_log *log, int pid)
{
    log->unknown_ends += !has_crashed(log, pid);
}

static void mention_failed_ends(crash_log *log, ending *how)
{
    for (int signalled = 1; signalled >= 0; signalled--) {
        PL_AUTO char *first = log->failed_ends[signalled].first;
        size_t count = log->failed_ends[signalled].count;
        if (count)
            ending_add(how, "%s%s", *how->detail ? "; " : "", first);
        if (count > 1)
            ending_add(how, ", and %zu more ended likewise", count - 1);
    }
    if (log->failed_ends[0].count || log->failed_ends[1].count)
        ending_add(how, ", which does not fail the run");
}

static void clear_stacks(void *context)
{
    crash_stacks_clear(&((crash_log *)context)->stacks);
}

static void on_all_stored(void *context)
{
    crash_log *log = context;
    work_queue_close(log->queue);
    uv_close((uv_handle_t *)&log->timer, loop_free_owner);
    log->closed(log->context);
}

void crash_log_close(crash_log *log, ending *how, work_function *done, void *context)
{
    uv_timer_stop(&log->timer);
    record_waiting(&log->timer);
    for (int weight = CRASH_FAILS_RUN; weight >= 0; weight--) {
        if (log->untold[weight])
            ending_add(how, "%s%s", *how->detail ? "; " : "", log->first[weight]);
        if (log->untold[weight] > 1)
            ending_add(how, ", and %zu more %s", log->untold[weight] - 1, verb_for_all(log));
        if (log->untold[weight] && weight == CRASH_ALLOWED)
            ending_add(how, ", which is allowed");
        free(log->first[weight]);
    }
    mention_failed_ends(log, how);
    if (log->unknown_ends)
        ending_add(
            how,
            "%sthe system did not tell how %zu process%s ended, so a crash may have gone unseen",
            *how->detail ? "; " : "", log->unknown_ends, log->unknown_ends == 1 ? "" : "es");
    how->target_failed |= log->untold[CRASH_FAILS_RUN] > 0;
    while (log->recent.count)
        forget_oldest(log);
    free(log->recent.items);
    pl_strings_clear(&log->alerted);
    log->closed = done;
    log->context = context;
    work_queue_push(log->queue, clear_stacks, on_all_stored, log);
}
