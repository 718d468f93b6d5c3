/* Included ahead of every file, for the same reason as the probe's. These are used only if
 * agent_is_supported. */
#pragma once

#include "probes/preload/optional_symbols.h"

#pragma weak dladdr
#pragma weak pthread_create
#pragma weak pthread_detach
