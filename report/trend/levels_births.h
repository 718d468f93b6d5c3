/* What each level leaves behind, from the level in which the surviving blocks were born. */
#pragma once

#include "report/trend/levels_fit.h"

/* Fills an estimate for each kind, NAN where there is none. Returns the degrees of freedom, or 0 if
 * the profile cannot say. */
double births_by_level(const pl_recording *recording, const char *series, double from_s,
                       const level_steps *all, estimate *by_kind);
