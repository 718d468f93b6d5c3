/* The last step of a verdict: rules and numbers into sentences. Words decide nothing. */
#pragma once

#include "report/findings/findings.h"

typedef struct {
    char text[400];
} sentence;

/* Why the series has its verdict, in words that a person can check against its chart. */
sentence explain_series(const findings *found, const series_finding *series);
