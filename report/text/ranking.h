/* The order in which series are shown, and which of them deserve a reader's attention. */
#pragma once

#include "report/findings/findings.h"

typedef PL_LIST(const series_finding *) series_ranking;

/* Worst first; series that decide come before those that only explain. The caller clears it. */
series_ranking ranking_of_series(const findings *found);
/* It leads, breaks its budget, or moved and is not known to be bounded. */
bool ranking_is_notable(const findings *found, const series_finding *finding);
/* A recording of a few columns shows them all. */
bool ranking_shows_all(const findings *found);
/* It is one that readers look for whatever its verdict. */
bool ranking_is_total(const series_finding *finding);
/* It only shows, once more, a leak that a stack or another series has named. */
bool ranking_is_repeat(const findings *found, const series_finding *finding);
/* It deserves to be shown in full: a leak in a run that leaks, or a doubt in one in doubt. */
bool ranking_explains_verdict(const findings *found, const suspect *s);
/* Worst first, by exit status. */
int ranking_of_status(pl_exit_status status);
