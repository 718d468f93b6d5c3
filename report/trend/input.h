/* The question that is put about one series. */
#pragma once

#include "store/model/series.h"

typedef struct {
    const pl_reading *readings;
    size_t count;
    pl_unit unit;
    const pl_cycles *cycles;  /* with their levels, where known; or NULL */
    const pl_strings *levels; /* the names of those; or NULL */
    bool exact;               /* no measuring noise: steady growth is real at any size */
    double min_growth;        /* less does not count, unless it is both exact and steady */
    double magnitude;    /* of the measured total, if the readings are what is left of it; or 0 */
    double system_limit; /* or 0 */
    double observed_s;   /* how long the run was watched, if the series may start late; or 0 */
    size_t comparisons;  /* how many other series share this one's allowance of false alarms */
    bool wants_curve;    /* for the chart; a part of a series has none */
    bool wants_sensitivity; /* hidden_per_hour, which costs several verdicts */
} trend_input;
