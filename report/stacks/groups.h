/* Finds the stacks that grew, and rolls up a leak that is spread over many. */
#pragma once

#include "report/stacks/timeline.h"

/* One stack, or several of one heap that are judged as one. */
typedef struct {
    PL_LIST(uint32_t) stacks;
    survival_result growth;
    bool suppressed;
    uint64_t site;            /* the suspect_frame_hash of the function to name */
    double neighbour_full_at; /* when the last of its function's other stacks settled; or 0 */
    bool proven; /* its growth is too steady to be luck, even among all the run's stacks */
} stack_group;

typedef PL_LIST(stack_group) stack_groups;

/* No stack is in two of them. */
stack_groups stack_groups_find(const timeline *line);
void stack_groups_clear(stack_groups *groups);
