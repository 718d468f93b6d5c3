/* plateau's values as JSON. Each returns a new reference; what is unknown becomes null. */
#pragma once

#include "report/history/leak_lives.h"
#include "store/base/json.h"
#include "store/sqlite/history.h"

/* A time or a rate over time, which is null for a run that has no clock. */
json_t *json_of_timed(const pl_run *run, double number);
json_t *json_of_run(const pl_run *run);
json_t *json_of_frame(const pl_shown_frame *frame);
json_t *json_of_summary_finding(const pl_run *run, const summary_finding *finding);
/* Its state counts what happened from that run on as news. */
json_t *json_of_leak(const leak_life *life, int64_t since_run_id);
/* The run's own keys, with its verdict and the figures of one series, which may be NULL. */
json_t *json_of_summary(const run_summary *summary, const summary_finding *series);

/* Adds rate_per_hour, rate_low, rate_high, rate_per_cycle and rate_per_step. */
void json_put_rates(json_t *object, const pl_run *run, const double hourly[3], double per_cycle);
