/* Tells growth that may only be garbage which its collector has not come for yet. */
#pragma once

#include "report/stacks/timeline.h"

/* Whether this stack allocates for a collecting runtime, such as Lua. */
bool garbage_is_collected_stack(const pl_profile *profile, const pl_stack *stack);
/* Whether those stacks together have never shrunk, and have not doubled, which is when a collector
 * usually starts. */
bool garbage_awaits_collection(const timeline *line);
