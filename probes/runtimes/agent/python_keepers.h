/* The containers that keep Python's objects. The table of a large dict, set or list is among the
 * samples, so it is known where that last grew. */
#pragma once

#include "probes/runtimes/agent/heap.h"

enum { PYTHON_LEAST_TABLE = 1024 };

bool python_keepers_open(void);
/* After a collection, and before its answer. A new sample that such a table leads to gets a stack
 * which names both. Every block must be known to block_sizes.h. */
void python_keepers_find(script_heap *heap);
