/* CPython's threads and frames. Asking for a frame object would allocate, and could start a
 * collection, so they are read in place. */
#pragma once

#include "probes/runtimes/agent/stacks.h"

/* False for a version whose layout is not known. */
bool python_frames_open(unsigned minor_version);
void python_frames_capture(backtrace *calls); /* the calling thread's stack */

/* Has the calling thread run `work` at its next safe point. May be called within the allocator. */
void python_frames_defer(int (*work)(void *));
