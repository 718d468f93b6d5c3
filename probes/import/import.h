/* Recordings made by other tools: files in, a pl_recording out. docs/importing.md has the rules. */
#pragma once

#include "store/model/recording.h"

typedef enum { DATES_UNKNOWN, DATES_DAY_FIRST, DATES_MONTH_FIRST, DATES_YEAR_FIRST } date_order;

/* What the files do not say themselves. Zero leaves each to the importer. */
typedef struct {
    char *format; /* table, pidstat, mprof, umdh, massif, heap or prometheus */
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

/* Fills an empty recording, all but its criteria, with a note for each thing that was read or
 * assumed. An input is a path, "-" or the URL of a Prometheus. The caller clears the recording,
 * also after a failure. */
bool import_recording(const import_options *options, const pl_strings *inputs,
                      pl_recording *recording, pl_error *err);

bool import_is_url(const char *input);
/* A date and time as a table may spell it, or seconds since 1970. */
bool import_parse_time(const char *text, double *unix_s, pl_error *err);
void import_options_clear(import_options *options);
