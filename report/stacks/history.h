/* What some call stacks held together over a run, and when their live blocks were born. Positions
 * run from 0 at the first snapshot to 1 at the last. */
#pragma once

#include "report/stats/curve.h"

/* The blocks that were born between two positions. */
typedef struct {
    double from, to;
    double bytes, blocks;  /* alive at the census */
    double earlier_blocks; /* alive at the earlier census */
} cohort;

typedef struct {
    curve bytes, blocks;   /* at most CURVE_MOST_FITTED points each */
    const cohort *cohorts; /* in order; none unless there were two censuses */
    size_t cohort_count;
    double census_at, earlier_census_at;
    bool sampled; /* the points are estimates */
} stack_history;

double cohort_share_within(const cohort *c, double from, double to);
/* The blocks that were born between two positions, and alive at the census. */
cohort history_born(const stack_history *h, double from, double to);
/* The blocks that died between the two censuses, of those born before this position. */
double history_deaths(const stack_history *h, double born_before);
/* What the points from `first` on grow by at the least, when they do grow: one block, or one step
 * of a container or of a sampler. 0 if that is too fine to see. */
double history_quantum(const stack_history *h, size_t first);
