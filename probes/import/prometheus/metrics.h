/* Prometheus's series, from an answer of query_range to the readings of each process. */
#pragma once

#include "probes/import/parse/regex.h"
#include "probes/import/recording/raw_series.h"

#define START_TIME_METRIC "process_start_time_seconds"
#define RESPONSE_MAX_BYTES ((size_t)1 << 30)

typedef struct {
    char *name;         /* metric{label="value",...} */
    char *target;       /* what the metrics of one process have in common */
    pl_readings points; /* by time */
} metric_series;

/* Empty when zeroed. */
typedef struct {
    PL_LIST(metric_series) series;
    pl_index names;
    size_t points;
} metric_set;

/* Adds an answer's points. Those of a known series must come later than what it has. */
bool response_read(importer *imp, const char *origin, const pl_buffer *text, metric_set *metrics,
                   pl_error *err);
/* Asks the server at url. The options override the parameters of a whole query_range request. */
bool fetch_metrics(importer *imp, const char *url, metric_set *metrics, pl_error *err);
/* Adds the points, without those that only repeat a scrape. A restart is where start_times changes;
 * without them, where the memory falls as at one, unless it is `collected` by a garbage collector.
 * Returns how many restarts were told from a fall. */
size_t restarts_split(raw_series *to, const pl_readings *points, const pl_readings *start_times,
                      bool collected);
