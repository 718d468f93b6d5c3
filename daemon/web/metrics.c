#include "daemon/web/metrics.h"

#include <math.h>
#include <string.h>

#include "store/base/text.h"

typedef struct {
    pl_buffer out;
    pl_index written; /* two names may have become the same when they were cleaned */
    const char *metric;
} exposition;

static void begin_metric(exposition *e, const char *name, const char *type, const char *help)
{
    e->metric = name;
    pl_index_clear(&e->written);
    pl_buffer_printf(&e->out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* A clean line has no line feeds, which leaves two characters to escape. */
static void add_label(pl_buffer *labels, const char *name, const char *text)
{
    char *clean = pl_text_line(text), *value = clean;
    pl_buffer_printf(labels, "%s%s=\"", labels->size ? "," : "", name);
    for (size_t plain; value[plain = strcspn(value, "\\\"")]; value += plain + 1)
        pl_buffer_printf(labels, "%.*s\\%c", (int)plain, value, value[plain]);
    pl_buffer_printf(labels, "%s\"", value);
    free(clean);
}

/* role and label may be NULL. What is unknown is left out. */
static void add_role_sample(exposition *e, const char *session, const char *role, const char *label,
                            const char *text, double value)
{
    if (!isfinite(value) || !session)
        return;
    PL_AUTO pl_buffer labels = { 0 };
    add_label(&labels, "session", session);
    if (role)
        add_label(&labels, "role", role);
    if (label)
        add_label(&labels, label, text);
    size_t before = e->written.entries.count;
    if (pl_index_add(&e->written, labels.bytes, labels.size) == before)
        pl_buffer_printf(&e->out, "%s{%s} %.15g\n", e->metric, labels.bytes, value);
}

static void add_sample(exposition *e, const char *session, const char *label, const char *text,
                       double value)
{
    add_role_sample(e, session, NULL, label, text, value);
}

static void add_series_metrics(exposition *e, const service_status *status)
{
    static const char *const metrics[][2] = {
        { "plateau_series_bytes", "The latest reading of a series of bytes." },
        { "plateau_series_value", "The latest reading of any other series." },
        { "plateau_series_growth_per_second", "The fitted growth, in the series' unit." },
        { "plateau_series_time_to_limit_seconds", "When a growing series will reach its limit." },
    };
    for (size_t m = 0; m < PL_COUNT(metrics); m++) {
        begin_metric(e, metrics[m][0], "gauge", metrics[m][1]);
        PL_EACH (live, status->runs)
            PL_EACH (series, live->series) {
                bool bytes = series->unit == PL_UNIT_BYTES;
                double values[] = { bytes ? series->value : NAN, bytes ? NAN : series->value,
                                    series->rate_per_hour / PL_HOUR_S, series->time_to_limit_s };
                add_role_sample(e, live->run.name,
                                live->roles.count > 1 ? live->roles.items[series->role] : NULL,
                                "series", series->name, values[m]);
            }
    }
}

static bool is_firing(const run_status *live, pl_alert_kind kind)
{
    PL_EACH (alert, live->firing)
        if (alert->kind == kind)
            return true;
    return false;
}

static void add_run_metrics(exposition *e, const service_status *status)
{
    begin_metric(e, "plateau_run_id", "gauge", "The id of the session's live run.");
    PL_EACH (live, status->runs)
        add_sample(e, live->run.name, NULL, NULL, live->run.id ? (double)live->run.id : NAN);
    begin_metric(e, "plateau_run_duration_seconds", "gauge", "How long it has lasted.");
    PL_EACH (live, status->runs)
        add_sample(e, live->run.name, NULL, NULL, live->run.duration_s);
    begin_metric(e, "plateau_run_cycles_total", "counter", "The cycles that it has finished.");
    PL_EACH (live, status->runs)
        add_sample(e, live->run.name, NULL, NULL, (double)live->run.cycles);
    begin_metric(e, "plateau_run_verdict", "gauge", "1 for its verdict so far.");
    PL_EACH (live, status->runs)
        for (pl_verdict verdict = PL_UNDECIDED; verdict <= PL_LEAK; verdict++)
            add_sample(e, live->run.name, "verdict", pl_verdict_name(verdict),
                       live->verdict == verdict);
    begin_metric(e, "plateau_alert_firing", "gauge", "1 while an alert of this kind stands.");
    PL_EACH (live, status->runs)
        for (pl_alert_kind kind = PL_ALERT_GROWTH; kind <= PL_ALERT_BUDGET; kind++)
            add_sample(e, live->run.name, "kind", pl_alert_kind_name(kind), is_firing(live, kind));
}

static void add_job_metrics(exposition *e, const service_status *status)
{
    begin_metric(e, "plateau_session_state", "gauge", "1 for what a daemon's session is doing.");
    PL_EACH (job, status->jobs)
        for (job_state state = 0; state < JOB_STATES; state++)
            add_sample(e, job->name, "state", job_state_name(state), job->state == state);
    begin_metric(e, "plateau_last_run_exit_status", "gauge",
                 "0 bounded, 1 leak or over budget, 2 error, 3 target failed, 4 undecided.");
    PL_EACH (job, status->jobs)
        add_sample(e, job->name, NULL, NULL, job->last.id ? (double)job->last.status : NAN);
    begin_metric(e, "plateau_last_run_end_timestamp_seconds", "gauge", "When that run ended.");
    PL_EACH (job, status->jobs)
        add_sample(e, job->name, NULL, NULL, job->last.id ? job->last.ended_at : NAN);
}

char *metrics_render(const service_status *status)
{
    exposition e = { 0 };
    begin_metric(&e, "plateau_build_info", "gauge", "The version of plateau.");
    pl_buffer_printf(&e.out, "%s{version=\"%s\"} 1\n", e.metric, PLATEAU_VERSION);
    begin_metric(&e, "plateau_undelivered_alerts", "gauge", "Messages that wait for a receiver.");
    pl_buffer_printf(&e.out, "%s %zu\n", e.metric, status->undelivered);
    begin_metric(&e, "plateau_reload_failed", "gauge", "1 if the last reload was refused.");
    pl_buffer_printf(&e.out, "%s %d\n", e.metric, status->reload_failure != NULL);
    add_job_metrics(&e, status);
    add_run_metrics(&e, status);
    add_series_metrics(&e, status);
    pl_index_clear(&e.written);
    return pl_buffer_take(&e.out);
}
