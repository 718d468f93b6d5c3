/* The call stacks that hold most of a series' memory, whether or not they grow. */
#pragma once

#include "report/findings/findings.h"

#define LARGEST_STACKS_MOST 10

typedef struct {
    const pl_stack *stack;
    pl_usage held;
    pl_shown_frame frame; /* the one to open; zeroed if the stack was not recorded */
} large_stack;

typedef struct {
    const series_finding *series; /* the first that is over its budget, or NULL for all heaps */
    size_t count;
    large_stack items[LARGEST_STACKS_MOST]; /* largest first */
} largest_stacks;

/* When a budget of bytes was broken, at that moment; otherwise at the last snapshot. */
largest_stacks largest_stacks_find(const findings *found);
char *large_stack_function(const large_stack *one); /* the caller frees it */
