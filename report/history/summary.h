/* A run in brief, and how its leaks relate to those of other runs. */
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
/* The same series or suspect in another run, or NULL. A suspect is known by its id, which comes
 * from its frames' names; failing that, as after its callers changed, by its own function. */
const summary_finding *summary_match(const run_summary *other, const run_summary *own,
                                     const summary_finding *finding);
/* Whether a run could have shown the leak of another, and did not. own is its match, or NULL. */
bool summary_clears(const run_summary *summary, const summary_finding *own,
                    const run_summary *leaking, const summary_finding *leak);

/* The worst stack that fails the run, else the worst such series, else NULL. */
const summary_finding *summary_worst_leak(const run_summary *summary);
/* It fails the run, and is not just a series that the leaking stacks swell. */
bool summary_is_culprit(const run_summary *summary, const summary_finding *finding);
