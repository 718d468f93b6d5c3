/* Finds which of a target's malloc blocks are lost, and what holds the others. */
#pragma once

#include "probes/heap/heap_stacks.h"

typedef struct {
    pl_marks_list marks; /* by the probe's numbers for stacks; empty if nothing was marked */
    char *omission;      /* a sentence on a process that was left out, or NULL */
} holders_found;

/* Marks the processes of the latest reading in turn, largest first, and pauses each while it is
 * copied. One with more than limit_bytes to copy is left out. It takes seconds, and is used as the
 * functions of heap_stacks.h are. */
holders_found holders_find(heap_probe *probe, double limit_bytes);
