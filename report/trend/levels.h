/* Which level leaves memory behind, and whether growth follows cycles or time. */
#pragma once

#include "store/model/recording.h"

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
    const char *caveat; /* a constant sentence to show with the levels, or NULL */
} level_findings;

/* Explains one of the recording's series by its cycles, from from_s on, which is the end of warm-up
 * or the leak's onset. The recording's profile, if any, settles what totals alone cannot. */
level_findings levels_attribute(const pl_recording *recording, const char *series,
                                const pl_readings *readings, double from_s);
