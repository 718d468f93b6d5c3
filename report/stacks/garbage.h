/* Blocks of a scripting runtime that wait for its collector. */
#pragma once

#include "report/stacks/tally.h"

/* Whether a collector frees this stack's blocks. */
bool garbage_is_collected(const pl_profile *profile, uint32_t stack);
/* Whether those blocks have neither been collected yet nor doubled, when a collector would run. */
bool garbage_awaits_collection(const timeline *line);
