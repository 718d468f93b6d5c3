/* Caches of frameworks that fill steadily for longer than a short run lasts, and are known to stop.
 * No curve tells such a cache from a leak. What the program also refers to is never the cache's. */
#pragma once

#include "probes/runtimes/agent/jvm_api.h"

/* After a collection: the exact size of what these alone hold, while that is within their bound. */
int64_t jvm_caches_measure(jvm_interface tools, jvm_interface jni);
/* Whether the object was part of that. */
bool jvm_caches_hold(jvm_interface tools, uintptr_t reference);
