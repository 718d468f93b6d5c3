/* What one series shows by itself. A part of findings.c. */
#pragma once

#include "report/findings.h"

/* The question to put to the trend about these readings, within the run's window. */
trend_input findings_trend_input(const pl_recording *recording, const pl_series *series,
                                 const pl_readings *readings);
series_finding findings_judge_series(const pl_recording *recording, const pl_series *series,
                                     const pl_readings *readings, size_t rivals);
/* Borrows those of the readings that were taken by until_s; all of them if that is 0. */
pl_readings findings_readings_until(const pl_readings *readings, double until_s);
