/* All that the report of one run says: its findings, and how they relate to earlier runs. */
#pragma once

#include "report/history/leak_lives.h"

/* Borrows from the recording, which must outlive it, and from itself: do not move it. */
typedef struct {
    findings found;
    run_summary summary;
    run_summaries earlier; /* runs of the same name, oldest first */
    leak_lives leaks;      /* through those and this one */
} run_report;

/* s is the store that holds the recording, or NULL. Clear the report even after a failure. */
bool report_build(const pl_recording *recording, store *s, run_report *out, pl_error *err);
/* The same for a recording just loaded from s, whose readings may have been dropped since. */
bool report_build_stored(pl_recording *recording, store *s, run_report *out, pl_error *err);
void report_clear(run_report *r);

/* Fills r->found, and the recording's series, from r->summary. */
void report_from_summary(pl_recording *recording, run_report *r);
/* The same report with one role's findings, the worst first. It borrows all from r. */
run_report report_of_role(const run_report *r, size_t position);
/* The summary's entry for a suspect, or NULL if there are too many to keep. */
const summary_finding *report_summary_of_suspect(const run_report *r, const suspect *s);
/* The position in r->earlier from which runs are shown. */
size_t report_first_shown_night(const run_report *r);
