/* Finds the stacks that grew, and rolls up growth that is spread over many. */
#pragma once

#include "report/stacks/members.h"

/* One stack, or several of one heap that are judged as one. */
typedef struct {
    stack_list stacks;
    screening screened;
    bool suppressed;
    uint64_t site; /* the suspect_frame_hash of the function to name */
    bool proven;   /* its growth is too steady to be luck, even among all the run's stacks */
} stack_group;

typedef PL_LIST(stack_group) stack_groups;

/* No stack is in two of them. */
stack_groups stack_groups_find(members *all);
void stack_groups_clear(stack_groups *groups);
