/* The verdict on one group of stacks, with its rate and its reason. */
#pragma once

#include "report/stacks/groups.h"
#include "report/stacks/suspects.h"

/* The trend of one heap's stacks taken together, worked out when first needed. */
typedef struct {
    const char *heap;
    trend_result trend;
    double bytes;
} heap_total;

typedef PL_LIST(heap_total) heap_totals;

/* Sets the suspect's curve, verdict, trend and flags. It needs its heap. */
void suspect_judge(suspect *s, const stack_group *group, const timeline *line, heap_totals *totals);
