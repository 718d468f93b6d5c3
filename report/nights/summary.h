/* A run in brief, and how its leaks relate to those of other runs. */
#pragma once

#include "report/findings.h"
#include "store/history.h"

run_summary summary_of(const findings *found);
/* Judges a run that has no stored summary, because it is running or was interrupted. */
bool summary_complete(store *s, run_summary *summary, pl_error *err);
/* The earlier runs of the same name, oldest first, with their leaks and the leading series. */
bool summary_load_earlier(store *s, const run_summary *summary, run_summaries *earlier,
                          pl_error *err);

const summary_finding *summary_lead(const run_summary *summary);  /* or NULL */
const char *summary_finding_name(const summary_finding *finding); /* a series or a function */
/* The same series or suspect in another run, or NULL. A suspect is known by its id, which comes
 * from its frames' names; failing that, as after its callers changed, by its own function. */
const summary_finding *summary_match(const run_summary *other, const run_summary *own,
                                     const summary_finding *finding);
/* The first of the earlier runs in which it leaked, or NULL if it is new. */
const run_summary *summary_first_leak(const run_summaries *earlier, const run_summary *own,
                                      const summary_finding *finding);
/* Whether any of them was judged, so that "new" means something. */
bool summary_any_judged(const run_summaries *earlier);
