/* Chooses the evidence from which the levels are judged. A part of findings.c. */
#pragma once

#include "report/findings/findings.h"

/* Call once the series and suspects are settled. */
bool findings_attribute_levels(findings *found, pl_error *err);
