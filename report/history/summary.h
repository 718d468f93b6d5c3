/* A run in brief. */
#pragma once

#include "report/findings/findings.h"
#include "store/sqlite/history.h"

run_summary summary_of(const findings *found);
/* Judges a run that has no stored summary, because it is running or was interrupted. */
bool summary_complete(store *s, run_summary *summary, pl_error *err);
/* The earlier runs of the same name, oldest first, 400 at most. */
bool summary_load_earlier(store *s, const run_summary *summary, run_summaries *earlier,
                          pl_error *err);

const summary_finding *summary_lead(const run_summary *summary);  /* or NULL */
const char *summary_finding_name(const summary_finding *finding); /* a series or a function */
/* It fails the run, and is not just a series that another leak swells. */
bool summary_is_culprit(const summary_finding *finding);
/* The worst stack among the culprits, else the worst series, else NULL. */
const summary_finding *summary_worst_leak(const run_summary *summary);
