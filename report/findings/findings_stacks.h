/* What the call stacks say about the series that hold their memory. A part of findings.c. */
#pragma once

#include "report/findings/findings.h"

/* Whether this stack's memory is part of the series. */
bool findings_holds(const pl_series *series, const suspect *s);
/* A stack cannot be said to have levelled off in a heap that the probe lost count of. */
void findings_doubt_uncounted_stacks(findings *found);
/* Judges the series again, less what its suppressed stacks hold. */
bool findings_take_off_suppressed(const findings *found, series_finding *total, pl_error *err);
/* Lets the stacks settle what a heap's total leaves open: they see through one another's noise. */
void findings_weigh_stacks(const findings *found, series_finding *total);
/* Whether the blocks that the middle of the run left behind are far too few for growth at this
 * rate. */
bool findings_turns_over(const findings *found, const series_finding *heap, double per_hour);
bool findings_has_suppressed(const findings *found, const series_finding *total);
/* Makes the heap a leak at the rate of its suppressed stacks; false if none of them leaks. */
bool findings_blame_suppressed(const findings *found, series_finding *total);
