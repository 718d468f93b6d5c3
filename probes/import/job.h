/* What every reader works with. */
#pragma once

#include "probes/import/import.h"
#include "probes/import/source.h"

#define IMPORT_MAX_SERIES 20000

typedef struct {
    const import_options *options;
    pl_recording *recording;
    pl_index series_names;
} import_job;

/* Tells the user what was read or assumed. Repeats are dropped, and the number is bounded. */
void job_note(import_job *job, const char *format, ...) PL_PRINTF(2);
/* Adds an empty series of bytes that decides, named import/NAME. Valid until the next is added. */
pl_series *job_add_series(import_job *job, const char *name);
/* Whether --column's text is this name, ignoring case; or, if in_part, occurs in it. */
bool job_name_matches(const char *name, const char *wanted, bool in_part);
