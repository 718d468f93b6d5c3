/* The blocks that are alive at the end of a run: into the store, and out of it as CSV. */
#pragma once

#include <stdio.h>

#include "probes/heap/heap_stacks.h"
#include "store/sqlite/profile.h"

/* Lists a bounded number, shared fairly among the stacks of the latest usages. */
store_blocks snapshots_list_blocks(heap_probe *probe, const heap_usages *usages, double time_s);

/* For `plateau export --format blocks`. heap may be NULL for all. Says on standard error where the
 * list is not complete. */
bool snapshots_export_blocks(store *s, const pl_recording *recording, const char *heap, FILE *out,
                             pl_error *err);
