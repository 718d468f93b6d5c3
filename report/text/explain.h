/* The last step of a verdict: rules and numbers into sentences. Words decide nothing. */
#pragma once

#include "report/findings/findings.h"

typedef struct {
    char text[400];
} sentence;

/* Why it has its verdict, in words that a person can check against its chart. Empty if unknown. */
sentence explain_series(const findings *found, const series_finding *series);
sentence explain_suspect(const findings *found, const suspect *s);
/* Where a part of private memory lies: "the allocator's free space, or blocks that bypass the
 * probe". */
const char *explain_part(const series_finding *part);
