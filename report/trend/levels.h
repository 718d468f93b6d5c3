/* Which level leaves memory behind, and whether growth follows cycles or time. */
#pragma once

#include "store/model/series.h"

typedef struct {
    uint32_t level; /* into the recording's levels */
    int64_t cycles;
    double bytes_per_cycle, low, high; /* left behind for good, with its 95% interval; or NAN */
    bool leaks;                        /* the evidence singles this level out */
} level_finding;

typedef enum { GROWTH_FOLLOWS_UNKNOWN, GROWTH_FOLLOWS_CYCLES, GROWTH_FOLLOWS_TIME } growth_driver;

typedef struct {
    PL_LIST(level_finding) levels; /* worst first; the caller clears it */
    growth_driver follows;
} level_findings;

/* Uses the readings from from_s on, which is the end of warm-up or the leak's onset. */
level_findings levels_attribute(const pl_readings *readings, const pl_cycles *cycles,
                                size_t level_count, double from_s);
