#include "daemon/session/live_analysis.h"

#include <malloc.h>
#include <math.h>
#include <sys/queue.h>

#include "store/base/work/pacer.h"

#define LOOK_SHARE 0.05     /* of a core at most, which only a run of very fast cycles reaches */
#define EARLY_GROWTH 1.3    /* the alert rule can wait, but the verdict so far should not */
enum { NEW_READINGS = 12 }; /* fewer cannot change a verdict */

struct looks {
    looks_options options;
    uv_work_t work;
    STAILQ_ENTRY(looks) in_line;
    bool queued, look_again;
    void (*closed)(void *context);
    size_t new_readings;
    double time_s;

    /* The worker's, while it works. */
    alerting *rule;
    pl_pacer pacer;
    store *store;
    pl_recording recording;
    findings found;
    pl_alerts alerts;
    bool has_findings;
};

/* All sessions take turns, which bounds the memory and leaves the pool free for readings. */
static STAILQ_HEAD(, looks) line = STAILQ_HEAD_INITIALIZER(line);

static void look(uv_work_t *work)
{
    looks *l = work->data;
    pl_error err;
    store_writer_catch_up(l->options.writer);
    pl_pacer_begin(&l->pacer, l->time_s, INFINITY);
    int64_t id = store_recorder_run_id(l->options.recorder);
    l->store = id ? store_open(store_writer_path(l->options.writer), STORE_READ, &err) : NULL;
    l->has_findings =
        l->store &&
        store_load(l->store, id, &(store_load_options){ .window_s = l->options.window_s },
                   &l->recording, &err) &&
        findings_build(&l->recording, &(findings_options){ .deciding_only = true }, &l->found,
                       &err);
    if (l->has_findings)
        alerting_look(l->rule, &l->found, &l->alerts);
    pl_pacer_end(&l->pacer);
}

static void on_looked(uv_work_t *work, int status);

static void start_first_in_line(void)
{
    looks *first = STAILQ_FIRST(&line);
    if (first)
        uv_queue_work(first->options.loop, &first->work, look, on_looked);
}

static void join_line(looks *l)
{
    bool idle = STAILQ_EMPTY(&line);
    l->queued = true;
    l->new_readings = 0;
    STAILQ_INSERT_TAIL(&line, l, in_line);
    if (idle)
        start_first_in_line();
}

static void wind_up(looks *l)
{
    if (l->queued || !l->closed)
        return;
    if (l->look_again) {
        l->look_again = false;
        join_line(l);
        return;
    }
    l->closed(l->options.context);
    alerting_free(l->rule);
    free(l);
}

static void on_looked(uv_work_t *work, int status)
{
    (void)status;
    looks *l = work->data;
    l->options.looked(l->options.context, l->has_findings ? &l->found : NULL, &l->alerts);
    pl_alerts_clear(&l->alerts);
    if (l->has_findings)
        findings_clear(&l->found);
    pl_recording_clear(&l->recording);
    store_close(l->store);
    malloc_trim(0); /* a night's readings are not needed again for minutes */
    l->queued = false;
    STAILQ_REMOVE_HEAD(&line, in_line);
    start_first_in_line();
    wind_up(l);
}

looks *looks_open(const looks_options *options)
{
    looks *l = PL_NEW(looks);
    l->options = *options;
    l->work.data = l;
    l->rule = alerting_new();
    return l;
}

void looks_offer(looks *l, const pl_run *run)
{
    if (++l->new_readings < NEW_READINGS || l->queued)
        return;
    double due_s = fmin(alerting_next_look_s(l->rule, run), EARLY_GROWTH * l->time_s);
    if (run->duration_s < due_s || !pl_pacer_due(&l->pacer, run->duration_s, LOOK_SHARE))
        return;
    l->time_s = run->duration_s;
    join_line(l);
}

void looks_close(looks *l, bool look_again, void (*closed)(void *context))
{
    l->closed = closed;
    l->look_again = look_again;
    wind_up(l);
}
