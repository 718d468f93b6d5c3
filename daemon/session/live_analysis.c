#include "daemon/session/live_analysis.h"

#include <math.h>

#include "daemon/sampling/sampler.h"
#include "report/alerting/alerting.h"
#include "report/stacks/holding.h"
#include "store/base/work/pacer.h"

#define CPU_SHARE 0.05      /* of a core at most, which only a run of very fast cycles reaches */
#define EARLY_GROWTH 1.3    /* the alert rule can wait, but the verdict so far should not */
enum { NEW_READINGS = 12 }; /* fewer cannot change a verdict */

struct live_analysis {
    live_analysis_options options;
    bool queued, once_more;
    work_function *closed;
    live_analysis_verdict *next_look, *look; /* for the next analysis, and the one under way */
    size_t new_readings;
    double time_s;

    /* The worker's, while it works. */
    alerting *rules[SAMPLER_MAX_ROLES]; /* the first is always there */
    pl_pacer pacer;
    pl_recording recording;
    findings found;
    pl_alerts alerts;
    bool has_findings;
};

static void prefix(char **text, const char *role, const char *separator)
{
    char *joined = pl_format("%s%s%s", role, separator, *text);
    free(*text);
    *text = joined;
}

static void look_at_role(live_analysis *a, size_t number)
{
    const findings *found = findings_of_role(&a->found, number);
    size_t before = a->alerts.count;
    a->rules[number] = a->rules[number] ? a->rules[number] : alerting_new(a->options.ends_in_mark);
    alerting_evaluate(a->rules[number], found, &a->alerts);
    for (size_t i = before; found->role && i < a->alerts.count; i++) {
        prefix(&a->alerts.items[i].series, found->role, ":");
        prefix(&a->alerts.items[i].message, found->role, ": ");
    }
}

static void analyse(void *context)
{
    live_analysis *a = context;
    pl_error err;
    store_writer_catch_up(a->options.writer);
    pl_pacer_begin(&a->pacer, a->time_s, INFINITY);
    int64_t id = store_recorder_run_id(run_record_recorder(a->options.record));
    store *s = id ? store_writer_reader(a->options.writer, &err) : NULL;
    store_load_options load = { .without_details = true,
                                .window_s = run_record_window_s(a->options.record) };
    a->has_findings = s && store_load(s, id, &load, &a->recording, &err) &&
                      findings_build(&a->recording, &(findings_options){ .deciding_only = true },
                                     &a->found, &err);
    for (size_t i = 0; a->has_findings && i < findings_role_count(&a->found); i++)
        look_at_role(a, i);
    pl_pacer_end(&a->pacer);
}

static bool leaks_only_held_blocks(const findings *found)
{
    PL_EACH (s, found->suspects)
        if (suspect_is_blamed(s) && holding_of(found->recording, s) != HOLDING_HELD)
            return false;
    return found->verdict == PL_LEAK && found->culprit;
}

static work_function on_analysed;

static void enqueue(live_analysis *a)
{
    a->queued = true;
    a->look = a->next_look;
    a->next_look = NULL;
    a->new_readings = 0;
    work_queue_push(a->options.queue, analyse, on_analysed, a);
}

static void continue_closing(live_analysis *a)
{
    if (a->queued || !a->closed)
        return;
    if (a->once_more) {
        a->once_more = false;
        enqueue(a);
        return;
    }
    a->closed(a->options.context);
    for (size_t i = 0; i < PL_COUNT(a->rules); i++)
        alerting_free(a->rules[i]);
    free(a);
}

static void on_analysed(void *context)
{
    live_analysis *a = context;
    bool only_held = a->has_findings && leaks_only_held_blocks(&a->found);
    pl_verdict verdict = a->has_findings ? a->found.verdict : PL_UNDECIDED;
    if (a->has_findings) {
        a->options.analysed(a->options.context, &a->found, &a->alerts);
        findings_clear(&a->found);
    }
    pl_alerts_clear(&a->alerts);
    pl_recording_clear(&a->recording);
    if (a->look && !a->closed)
        a->look(a->options.context, verdict, only_held);
    a->queued = false;
    if (a->next_look && !a->closed)
        enqueue(a);
    continue_closing(a);
}

live_analysis *live_analysis_open(const live_analysis_options *options)
{
    live_analysis *a = PL_NEW(live_analysis);
    a->options = *options;
    a->rules[0] = alerting_new(a->options.ends_in_mark);
    return a;
}

void live_analysis_offer(live_analysis *a, const pl_run *run)
{
    if (++a->new_readings < NEW_READINGS || a->queued)
        return;
    double due_s = fmin(alerting_next_evaluation_s(a->rules[0], run), EARLY_GROWTH * a->time_s);
    if (run->duration_s < due_s || !pl_pacer_due(&a->pacer, run->duration_s, CPU_SHARE))
        return;
    a->time_s = run->duration_s;
    enqueue(a);
}

void live_analysis_look(live_analysis *a, live_analysis_verdict *looked)
{
    a->next_look = looked;
    if (!a->queued)
        enqueue(a);
}

void live_analysis_close(live_analysis *a, bool once_more, work_function *closed)
{
    a->closed = closed;
    a->once_more = once_more && run_record_recorder(a->options.record);
    continue_closing(a);
}
