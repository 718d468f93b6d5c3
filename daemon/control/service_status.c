#include "daemon/control/service_status.h"

const char *job_state_name(job_state state)
{
    return (const char *[]){ "running", "waiting", "blocked" }[state];
}

static json_t *series_of(const run_status *status)
{
    json_t *list = json_array();
    PL_EACH (series, status->series) {
        json_t *item = json_object();
        json_put(item, "name", json_of_text(series->name));
        json_put(item, "role", json_of_text(status->roles.items[series->role]));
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

static json_t *json_of_run_status(const run_status *status)
{
    const pl_run *run = &status->run;
    PL_AUTO char *progress_text = run_status_line(status);
    json_t *item = json_object();
    json_put(item, "id", run->id ? json_integer(run->id) : json_null());
    json_put(item, "name", json_of_text(run->name));
    json_put(item, "kind", json_string(pl_run_kind_name(run->kind)));
    json_put(item, "pid", status->pid ? json_integer(status->pid) : json_null());
    json_put(item, "duration_s", json_of_number(run->duration_s));
    json_put(item, "cycles", json_integer(run->cycles));
    json_put(item, "level", json_of_text(status->level));
    json_put(item, "verdict", json_string(pl_verdict_name(status->verdict)));
    json_put(item, "reason", json_of_text(status->reason));
    json_put(item, "progress", json_of_text(progress_text));
    json_put(item, "firing", alerts_of(&status->firing));
    json_put(item, "series", series_of(status));
    return item;
}

static json_t *json_of_job(const job_status *job)
{
    const finished_run *last = &job->last;
    json_t *last_run = last->id
                           ? json_pack("{sI si so}", "id", (json_int_t)last->id, "exit_status",
                                       last->status, "ended_at", json_of_number(last->ended_at))
                           : json_null();
    return json_pack("{so ss so so so}", "name", json_of_text(job->name), "state",
                     job_state_name(job->state), "detail", json_of_text(job->detail), "next_start",
                     json_of_number(job->next_start), "last_run", last_run);
}

json_t *service_status_json(const service_status *status)
{
    json_t *runs = json_array(), *jobs = json_array();
    PL_EACH (run, status->runs)
        json_array_append_new(runs, json_of_run_status(run));
    PL_EACH (job, status->jobs)
        json_array_append_new(jobs, json_of_job(job));
    return json_pack("{si so so sI so}", "schema", JSON_SCHEMA_VERSION, "runs", runs, "sessions",
                     jobs, "undelivered", (json_int_t)status->undelivered, "reload_failure",
                     json_of_text(status->reload_failure));
}

void service_status_clear(service_status *status)
{
    PL_EACH (run, status->runs)
        run_status_clear(run);
    PL_EACH (job, status->jobs) {
        free(job->name);
        free(job->detail);
    }
    free(status->runs.items);
    free(status->jobs.items);
    free(status->reload_failure);
}
