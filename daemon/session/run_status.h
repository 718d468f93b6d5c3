/* How a live run stands, for the progress line, `plateau status`, the dashboard and /metrics. */
#pragma once

#include "daemon/sampling/sampler.h"
#include "report/findings/findings.h"

typedef struct {
    char *name;
    size_t role;
    pl_unit unit;
    double value; /* the latest */
    pl_verdict verdict;
    double rate_per_hour, time_to_limit_s; /* NAN when unknown */
} series_status;

/* Owns all that it holds. */
typedef struct {
    pl_run run; /* id 0 until committed; duration and cycles so far */
    int pid;
    char *level;          /* of the cycle under way, or NULL */
    double private_bytes; /* of all roles; NAN before the first reading */
    pl_verdict verdict;   /* at the latest analysis */
    char *reason;         /* for it, or NULL */
    char *suspect;        /* the function that leaks most, or NULL */
    pl_readings trail;    /* of private_bytes, thinned evenly */
    pl_strings roles;
    PL_LIST(series_status) series;
    pl_alerts firing;
} run_status;

void run_status_note_sample(run_status *status, const sample *taken);
void run_status_note_private(run_status *status, double time_s, double bytes);
void run_status_note_findings(run_status *status, const findings *found);
void run_status_note_alert(run_status *status, const pl_alert *alert);
run_status run_status_copy(const run_status *status);
void run_status_clear(run_status *status);

/* "12 min, 7 h 48 min left, cycle 24 (swamp), 212 MiB, bounded so far". The caller frees it. */
char *run_status_line(const run_status *status);
