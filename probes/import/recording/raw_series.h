/* Readings as a file gives them, on their way to becoming series: put in order, split where
 * the process restarts, and set on one time axis. */
#pragma once

#include "probes/import/parse/names.h"
#include "probes/import/recording/importer.h"

typedef enum {
    TIME_ELAPSED,     /* seconds from any origin */
    TIME_UNIX,        /* seconds since 1970 */
    TIME_LOCAL,       /* the same, but by a clock in an unknown zone */
    TIME_FIXED_OFFSET /* a wall clock, made Unix time by the offset that it had at the start */
} clock_kind;

/* Values that are no readings. */
#define READING_ABSENT 0.0  /* the process was not there */
#define READING_RESTART NAN /* another process takes over from here */

typedef struct {
    char *name;       /* owned */
    const char *file; /* borrowed */
    pl_unit unit;
    name_kind kind;
    bool is_free; /* its fall is judged */
    bool decides, exact;
    clock_kind clock;
    pl_readings readings; /* in the file's order */
} raw_series;

typedef PL_LIST(raw_series) raw_series_list;

/* Adds the series of one file; or, with none, those of the importer's server. */
typedef bool series_reader(importer *imp, pl_input *in, raw_series_list *raw, pl_error *err);
series_reader prometheus_read, table_read;

int reading_order(const void *a, const void *b); /* by time, for qsort */
/* How much the last quarter lies above the second; 0 if that is noise, or has levelled off. */
double readings_late_rise(const pl_readings *readings);
/* Of one file's series, which start at `first`, lets the best kind that has readings decide. */
void raw_series_rank(raw_series_list *raw, size_t first, importer *imp);
/* Moves the readings into the recording's series, and sets its start and duration. */
bool raw_series_finish(raw_series_list *raw, importer *imp, pl_error *err);
void raw_series_list_clear(raw_series_list *raw);
