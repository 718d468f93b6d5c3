/* How a finding of one run is known in another, and what its absence there shows. */
#pragma once

#include "report/history/summary.h"

/* A finding in its run. */
typedef struct {
    const run_summary *run;
    const summary_finding *finding;
} sighting;

/* The same series, or suspects with a call path in common. One run may tell as one suspect what
 * another tells as several. */
bool leak_is_same(sighting a, sighting b);
/* The worst such finding of the other run; failing that, as after its callers changed, one of the
 * same function; or NULL. */
const summary_finding *leak_find(const run_summary *other, sighting own);
/* The same, but a leak is also followed to a function that was renamed or split. */
const summary_finding *leak_follow(const run_summary *other, sighting own);
/* Without symbols a function is known by its offset, which any build may move. */
bool leak_is_unnamed(const summary_finding *finding);

/* Whether a run could have shown the leak, and did not. match is its own finding, or NULL. */
bool leak_is_cleared(const run_summary *by, const summary_finding *match, sighting leak);
/* a's rate over b's, per cycle if both have cycles; or NAN. */
double leak_rate_ratio(const summary_finding *a, const summary_finding *b);
/* Whether the first is a series in which the second's growth would show. */
bool leak_contains(sighting series, sighting part);
