/* Whether what one call stack holds grows steadily, judged from the floor of its live bytes and
 * from when its surviving blocks were born. docs/stacks.md explains the rules.
 *
 * Positions run from 0 at the first snapshot to 1 at the last. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* With fewer, each interval between two is weighed by itself. */
#define SURVIVAL_MANY_SNAPSHOTS 20

typedef struct {
    double at, bytes, blocks;
} survival_point;

/* The blocks that were born between two positions. */
typedef struct {
    double from, to;
    double bytes, blocks;  /* alive at the census */
    double earlier_blocks; /* alive at the earlier census */
} survival_cohort;

typedef struct {
    const survival_point *points; /* in order */
    size_t count;
    const survival_cohort *cohorts; /* in order; none unless there were two censuses */
    size_t cohort_count;
    double census_at, earlier_census_at;
    bool sampled;      /* the points are estimates */
    double min_growth; /* a handful of blocks is worth a doubt only from this many bytes */
} survival_input;

typedef enum {
    SURVIVAL_LEVEL,   /* it has not grown beyond its own swings */
    SURVIVAL_SWINGS,  /* likewise, though the last of a few snapshots caught it high */
    SURVIVAL_SETTLED, /* it grew, and stopped */
    SURVIVAL_UNCLEAR, /* it grew, but neither steadily nor to a stop */
    SURVIVAL_STEADY,  /* it grows without slowing */
} survival_pattern;

typedef struct {
    survival_pattern pattern;
    double grown_bytes;  /* how far its floor rose */
    double last_rise_at; /* when it last passed all its earlier values */
    bool slight;         /* it gained only a handful of blocks, and few bytes */
    /* The rest is for steady growth. */
    double chance;            /* that a bounded stack would look like this */
    bool blocks_stay;         /* the blocks' ages are part of the evidence */
    double rate, rate_margin; /* bytes from position 0 to 1, and half its 95% interval */
    double rate_from;         /* the rate was measured from here on */
    double onset;
} survival_result;

survival_result survival_judge(const survival_input *input);
