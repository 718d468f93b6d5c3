/* The blocks that the probe sees a collected runtime take: for its heap, and for its own work, such
 * as compiling. */
#pragma once

#include "report/stacks/tally.h"
#include "store/model/runtime.h"

/* By stack: the runtime that its blocks belong to, or PL_RUNTIMES. What a runtime allocates for the
 * program outside its heap, and all that native code does, belongs to none. The caller frees it. */
pl_runtime *garbage_find_owners(const pl_recording *recording);

/* Whether a script's collector frees this stack's blocks one by one. */
bool garbage_is_collected(const pl_profile *profile, uint32_t stack);
/* Whether those blocks have neither been collected yet nor doubled, when a collector would run. */
bool garbage_awaits_collection(const timeline *line);
