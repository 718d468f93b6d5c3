/* What one series shows by itself. A part of findings.c. */
#pragma once

#include "report/findings/findings.h"

/* The question to put to the trend about these readings, within the run's window. */
trend_input findings_trend_input(const pl_recording *recording, const pl_series *series,
                                 const pl_readings *readings);
series_finding findings_judge_series(const pl_recording *recording, const pl_series *series,
                                     const pl_readings *readings, size_t rivals);
/* Borrows those of the readings that were taken by until_s; all of them if that is 0. */
pl_readings findings_readings_until(const pl_readings *readings, double until_s);
/* The same, as a copy for the caller to clear. */
bool findings_copy_readings(const pl_recording *recording, const pl_series *series, double until_s,
                            pl_readings *copy, pl_error *err);
/* Takes `times` the part from each total that has a reading of it; the others are dropped. */
void findings_subtract(pl_readings *totals, const pl_readings *part, double times);
/* Overrules the series' own trend. The caller gives the reason. */
void findings_call_bounded(series_finding *found, const char *shape);
