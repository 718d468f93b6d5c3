/* What the user says about a recording. */
#pragma once

#include "probes/import/parse/timestamp.h"
#include "store/base/memory.h"

/* What the files do not say themselves. Zero leaves each to the importer. */
typedef struct {
    char *format; /* table, log, pidstat, mprof, umdh, massif, heap or prometheus */
    char *encoding;
    pl_strings columns; /* by name, part of a name, or number */
    char *time_column;
    char *subject_column; /* "none" if all rows are about one process */
    char *pattern;        /* finds the readings in a log */
    double unit_bytes;
    bool in_percent;
    double interval_s;
    double time_unit_s; /* of bare numbers, or of the 34 in 12:34 */
    char separator;     /* a space stands for any run of blanks */
    char decimal_mark;
    date_order dates;
    int radix; /* of a UMDH comparison */

    bool one_life; /* no fall in a Prometheus series is a restart */

    /* For a Prometheus server. */
    char *query;
    double range_s, end_unix_s, step_s;
    char *token_path;
} import_options;
