/* The call stacks that hold most of a series' memory, whether or not they grow. */
#pragma once

#include "report/findings/findings.h"

#define HOLDERS_MOST 10

typedef struct {
    const pl_stack *stack;
    pl_usage held;
    pl_shown_frame frame; /* the one to open; zeroed if the stack was not recorded */
} holder;

typedef struct {
    const series_finding *series; /* the first that is over its budget, or NULL for all heaps */
    size_t count;
    holder items[HOLDERS_MOST]; /* largest first */
} holder_list;

/* When a budget of bytes was broken, at that moment; otherwise at the last snapshot. */
holder_list holders_find(const findings *found);
char *holder_function(const holder *one); /* the caller frees it */
