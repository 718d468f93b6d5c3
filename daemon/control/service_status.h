/* How one plateau process stands, for `plateau status`, the dashboard and /metrics. */
#pragma once

#include "daemon/session/run_status.h"
#include "store/base/json.h"

typedef enum { JOB_RUNNING, JOB_WAITING, JOB_BLOCKED, JOB_STATES } job_state;

typedef struct {
    int64_t id; /* 0: none */
    pl_exit_status status;
    double ended_at;
} finished_run;

/* One of the daemon's sessions. */
typedef struct {
    char *name, *detail;
    job_state state;
    double next_start; /* Unix time, or NAN */
    finished_run last;
    int64_t restarts; /* since its window opened */
} job_status;

/* Empty when zeroed. Owns all that it holds. */
typedef struct {
    PL_LIST(run_status) runs;
    PL_LIST(job_status) jobs;
    size_t undelivered;   /* alerts */
    char *reload_failure; /* or NULL */
} service_status;

const char *job_state_name(job_state state);
json_t *service_status_json(const service_status *status);
void service_status_clear(service_status *status);
