/* The blocks that are alive at the end of a run, for the store. */
#pragma once

#include "probes/heap/heap_stacks.h"
#include "store/sqlite/profile.h"

/* Lists a bounded number, shared fairly among the stacks of the latest usages. */
store_blocks snapshots_list_blocks(heap_probe *probe, const heap_usages *usages, double time_s);
