#include "daemon/web/metrics.h"

#include <math.h>
#include <string.h>

#include "daemon/members.h"
#include "store/base/index.h"
#include "store/model/run.h"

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

/* The status has no line feeds in its names, which leaves two characters to escape. */
static void add_label(pl_buffer *labels, const char *name, const char *value)
{
    pl_buffer_printf(labels, "%s%s=\"", labels->size ? "," : "", name);
    for (size_t plain; value[plain = strcspn(value, "\\\"")]; value += plain + 1)
        pl_buffer_printf(labels, "%.*s\\%c", (int)plain, value, value[plain]);
    pl_buffer_printf(labels, "%s\"", value);
}

/* owner is a run or a session. label may be NULL. What is unknown is left out. */
static void add_sample(exposition *e, const json_t *owner, const char *label, const char *text,
                       double value)
{
    if (!isfinite(value) || !*member_text(owner, "name"))
        return;
    pl_buffer labels = { 0 };
    add_label(&labels, "session", member_text(owner, "name"));
    if (label)
        add_label(&labels, label, text);
    size_t before = e->written.entries.count;
    if (pl_index_add(&e->written, labels.bytes, labels.size) == before)
        pl_buffer_printf(&e->out, "%s{%s} %.15g\n", e->metric, labels.bytes, value);
    pl_buffer_clear(&labels);
}

static double bytes_held(const json_t *series)
{
    return member_is(series, "unit", "bytes") ? member_number(series, "last") : NAN;
}

static double other_value(const json_t *series)
{
    return member_is(series, "unit", "bytes") ? NAN : member_number(series, "last");
}

static double growth(const json_t *series)
{
    return member_number(series, "rate_per_hour") / PL_HOUR_S;
}

static double time_to_limit(const json_t *series)
{
    return member_number(series, "time_to_limit_s");
}

static void add_series_metrics(exposition *e, const json_t *runs)
{
    static const struct {
        const char *name, *help;
        double (*value)(const json_t *series);
    } metrics[] = {
        { "plateau_series_bytes", "The latest reading of a series of bytes.", bytes_held },
        { "plateau_series_value", "The latest reading of any other series.", other_value },
        { "plateau_series_growth_per_second", "The fitted growth, in the series' unit.", growth },
        { "plateau_series_time_to_limit_seconds", "When a growing series will reach its limit.",
          time_to_limit },
    };
    for (size_t m = 0; m < PL_COUNT(metrics); m++) {
        begin_metric(e, metrics[m].name, "gauge", metrics[m].help);
        size_t i, j;
        json_t *run, *series;
        json_array_foreach (runs, i, run)
            json_array_foreach (json_object_get(run, "series"), j, series)
                add_sample(e, run, "series", member_text(series, "name"), metrics[m].value(series));
    }
}

static bool is_firing(const json_t *run, pl_alert_kind kind)
{
    size_t i;
    json_t *alert;
    json_array_foreach (json_object_get(run, "firing"), i, alert)
        if (member_is(alert, "kind", pl_alert_kind_name(kind)))
            return true;
    return false;
}

/* A sample for each run or session, from the number under key, in `part` of it if not NULL. */
static void add_numbers(exposition *e, const json_t *owners, const char *part, const char *key)
{
    size_t i;
    json_t *owner;
    json_array_foreach (owners, i, owner)
        add_sample(e, owner, NULL, NULL,
                   member_number(part ? json_object_get(owner, part) : owner, key));
}

/* A 1 for the word that stands under key, and a 0 for each of the others. */
static void add_choices(exposition *e, const json_t *owners, const char *key,
                        const char *const *words)
{
    size_t i;
    json_t *owner;
    json_array_foreach (owners, i, owner)
        for (const char *const *word = words; *word; word++)
            add_sample(e, owner, key, *word, member_is(owner, key, *word));
}

static void add_run_metrics(exposition *e, const json_t *runs)
{
    begin_metric(e, "plateau_run_id", "gauge", "The id of the session's live run.");
    add_numbers(e, runs, NULL, "id");
    begin_metric(e, "plateau_run_duration_seconds", "gauge", "How long it has lasted.");
    add_numbers(e, runs, NULL, "duration_s");
    begin_metric(e, "plateau_run_cycles_total", "counter", "The cycles that it has finished.");
    add_numbers(e, runs, NULL, "cycles");
    begin_metric(e, "plateau_run_verdict", "gauge", "1 for its verdict so far.");
    add_choices(e, runs, "verdict", (const char *[]){ "bounded", "leak", "undecided", NULL });
    begin_metric(e, "plateau_alert_firing", "gauge", "1 while an alert of this kind stands.");
    size_t i;
    json_t *run;
    json_array_foreach (runs, i, run)
        for (pl_alert_kind kind = PL_ALERT_GROWTH; kind <= PL_ALERT_BUDGET; kind++)
            add_sample(e, run, "kind", pl_alert_kind_name(kind), is_firing(run, kind));
}

static void add_session_metrics(exposition *e, const json_t *sessions)
{
    begin_metric(e, "plateau_session_state", "gauge", "1 for what a daemon's session is doing.");
    add_choices(e, sessions, "state", (const char *[]){ "running", "waiting", "blocked", NULL });
    begin_metric(e, "plateau_last_run_exit_status", "gauge",
                 "0 bounded, 1 leak or over budget, 2 error, 3 target failed, 4 undecided.");
    add_numbers(e, sessions, "last_run", "exit_status");
    begin_metric(e, "plateau_last_run_end_timestamp_seconds", "gauge", "When that run ended.");
    add_numbers(e, sessions, "last_run", "ended_at");
}

char *metrics_render(const json_t *status)
{
    exposition e = { 0 };
    begin_metric(&e, "plateau_build_info", "gauge", "The version of plateau.");
    pl_buffer_printf(&e.out, "%s{version=\"%s\"} 1\n", e.metric, PLATEAU_VERSION);
    begin_metric(&e, "plateau_undelivered_alerts", "gauge", "Messages that wait for a receiver.");
    pl_buffer_printf(&e.out, "%s %.0f\n", e.metric, member_number(status, "undelivered"));
    begin_metric(&e, "plateau_reload_failed", "gauge", "1 if the last reload was refused.");
    pl_buffer_printf(&e.out, "%s %d\n", e.metric, *member_text(status, "reload_failure") != 0);
    add_session_metrics(&e, json_object_get(status, "sessions"));
    add_run_metrics(&e, json_object_get(status, "runs"));
    add_series_metrics(&e, json_object_get(status, "runs"));
    pl_index_clear(&e.written);
    return pl_buffer_take(&e.out);
}
