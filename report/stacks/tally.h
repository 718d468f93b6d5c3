/* Adds up what some call stacks held at each moment of a timeline. */
#pragma once

#include "report/stacks/timeline.h"

typedef PL_LIST(uint32_t) stack_list; /* into the profile */

/* Empty when zeroed, and can be used again. */
typedef struct {
    curve_point bytes[CURVE_MOST_FITTED], blocks[CURVE_MOST_FITTED];
    PL_LIST(cohort) cohorts; /* beside the timeline's stretches */
} stack_tally;

/* The result borrows from the tally. Of a partial profile, it has only the points that are known.
 */
stack_history tally_stacks(stack_tally *sum, const timeline *line, stack_list stacks);
void stack_tally_clear(stack_tally *sum);

/* The same bytes as a series, which the caller clears. */
pl_readings tally_readings(const timeline *line, stack_list stacks);
/* All the stacks of one heap. The caller clears it. */
stack_list stacks_of_heap(const pl_profile *profile, const char *heap);
bool stacks_have(stack_list stacks, uint32_t stack);
void stacks_append(stack_list *to, stack_list more);
