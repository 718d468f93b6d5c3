/* Which level leaves memory behind, and whether growth follows cycles or time. */
#pragma once

#include "store/model/recording.h"

typedef struct {
    uint32_t level; /* into the recording's levels */
    int64_t cycles;
    double bytes_per_cycle, low, high; /* left behind for good, with its 95% interval; or NAN */
    bool leaks;                        /* it surely leaves something */
    bool stands_out;                   /* and surely far more than another level does */
} level_finding;

typedef enum { GROWTH_FOLLOWS_UNKNOWN, GROWTH_FOLLOWS_CYCLES, GROWTH_FOLLOWS_TIME } growth_driver;

typedef struct {
    PL_LIST(level_finding) levels; /* worst first; the caller clears it */
    growth_driver follows;
    const char *caveat; /* a constant sentence to show with the levels, or NULL */
} level_findings;

typedef PL_LIST(uint32_t) level_stacks; /* into the recording's profile */

typedef struct {
    const pl_recording *recording;
    const pl_readings *readings; /* of the series that tells the levels apart best */
    double from_s;               /* the end of its warm-up, or its leak's onset */
    pl_verdict verdict;          /* unless it leaks, its growth blames no level */
    bool exact;                  /* live bytes, not resident memory */
    /* The stacks that make up the leak, if known. The births of their blocks see past a filling
     * cache and past the levels' sizes, so they count before the series does. */
    level_stacks stacks;
    double stacks_from_s, stacks_per_cycle;
} levels_input;

level_findings levels_attribute(const levels_input *input);
