/* The sum of a population of unequal blocks wanders as they are replaced, and can seem to rise. */
#pragma once

#include "report/stacks/tally.h"

typedef struct {
    stack_list stacks; /* those that hold several blocks and renew them */
    double rise;       /* of their sum, since the time in question */
    double chance;     /* by how much it can rise while their number stays the same */
    double filled;     /* what it took until that number was complete, in the run's first half */
    double by_number;  /* how much of the rise since then is that of their number */
    double gained; /* the bytes by which that still rose in the second half, beyond its swings */
} turnover;

/* A few blocks are enough to doubt a leak, but it takes many to clear one. */
typedef enum { TURNOVER_TO_DOUBT, TURNOVER_TO_CLEAR } turnover_purpose;

turnover turnover_of(const timeline *line, stack_list stacks, double from_s,
                     turnover_purpose purpose);
void turnover_clear(turnover *t);
/* Whether filling up and chance are enough to explain this rise. */
bool turnover_explains(const turnover *t, double rise, double min_growth);
