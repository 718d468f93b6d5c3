/* Asks a Prometheus server, a page at a time. */
#pragma once

#include "probes/import/prometheus/response.h"

#define START_TIME_METRIC "process_start_time_seconds"

/* url is the server's, or a whole query_range request, whose parameters the options override. */
bool fetch_metrics(importer *imp, const char *url, metric_set *metrics, pl_error *err);
