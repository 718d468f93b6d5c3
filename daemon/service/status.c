/* The state of a service as JSON, from which `plateau status`, the dashboard and /metrics are made.
 */
#include "daemon/cli/progress.h"
#include "daemon/service/internal.h"
#include "report/render/formats/json_values.h"

static json_t *series_of(const session_status *status)
{
    json_t *list = json_array();
    for (size_t i = 0; i < status->series_count; i++) {
        const struct session_series *series = &status->series[i];
        json_t *item = json_object();
        json_put(item, "name", json_of_text(series->name));
        json_put(item, "unit", json_string(pl_unit_name(series->unit)));
        json_put(item, "last", json_of_number(series->value));
        json_put(item, "verdict", json_string(pl_verdict_name(series->verdict)));
        json_put(item, "rate_per_hour", json_of_number(series->rate_per_hour));
        json_put(item, "time_to_limit_s", json_of_number(series->time_to_limit_s));
        json_array_append_new(list, item);
    }
    return list;
}

static json_t *alerts_of(const pl_alerts *firing)
{
    json_t *list = json_array();
    PL_EACH (alert, *firing)
        json_array_append_new(
            list, json_pack("{ss so so so}", "kind", pl_alert_kind_name(alert->kind), "series",
                            json_of_text(alert->series), "time_s", json_of_number(alert->time_s),
                            "message", json_of_text(alert->message)));
    return list;
}

static json_t *status_of(const service_run *hosted)
{
    session_status status = session_status_now(hosted->session);
    const pl_run *run = status.run;
    char *progress_text = progress_line(&status);
    json_t *item = json_object();
    json_put(item, "id", run->id ? json_integer(run->id) : json_null());
    json_put(item, "name", json_of_text(run->name));
    json_put(item, "kind", json_string(pl_run_kind_name(run->kind)));
    json_put(item, "pid", status.pid ? json_integer(status.pid) : json_null());
    json_put(item, "duration_s", json_of_number(run->duration_s));
    json_put(item, "cycles", json_integer(run->cycles));
    json_put(item, "level", json_of_text(status.level));
    json_put(item, "verdict", json_string(pl_verdict_name(status.verdict)));
    json_put(item, "reason", json_of_text(status.reason));
    json_put(item, "progress", json_of_text(progress_text));
    json_put(item, "firing", alerts_of(&hosted->firing));
    json_put(item, "series", series_of(&status));
    free(progress_text);
    return item;
}

json_t *service_status(void *context)
{
    service *svc = context;
    json_t *runs = json_array();
    PL_EACH (run, svc->runs)
        json_array_append_new(runs, status_of(*run));
    json_t *status =
        json_pack("{si so s[] sI}", "schema", JSON_SCHEMA_VERSION, "runs", runs, "sessions",
                  "undelivered", (json_int_t)dispatcher_waiting(svc->dispatcher));
    if (svc->setup.describe)
        svc->setup.describe(svc->setup.context, status);
    return status;
}
