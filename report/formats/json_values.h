/* plateau's values as JSON. Each returns a new reference; what is unknown becomes null. */
#pragma once

#include <jansson.h>

#include "store/sqlite/history.h"

#define JSON_SCHEMA_VERSION 1

json_t *json_of_text(const char *text);
json_t *json_of_number(double number); /* without a fraction, if it has none */
/* A time or a rate over time, which is null for a run that has no clock. */
json_t *json_of_timed(const pl_run *run, double number);
json_t *json_of_run(const pl_run *run);
json_t *json_of_frame(const pl_shown_frame *frame);
json_t *json_of_summary_finding(const pl_run *run, const summary_finding *finding);
/* The run's own keys, with its verdict and the figures of one series, which may be NULL. */
json_t *json_of_summary(const run_summary *summary, const summary_finding *series);

/* Adds rate_per_hour, rate_low, rate_high, rate_per_cycle and rate_per_step. */
void json_put_rates(json_t *object, const pl_run *run, const double hourly[3], double per_cycle);
void json_put(json_t *object, const char *key, json_t *value); /* takes the reference */
/* Releases the value and returns its text, which the caller frees. */
char *json_finish(json_t *value);
