/* The JSON that Prometheus's query_range answers with. */
#pragma once

#include "probes/import/recording/importer.h"
#include "store/base/buffer.h"

#define RESPONSE_MAX_BYTES ((size_t)1 << 30)

typedef struct {
    char *name;   /* metric{label="value",...} */
    char *target; /* what the metrics of one process have in common */
    pl_readings points;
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
void metric_set_clear(metric_set *metrics);
