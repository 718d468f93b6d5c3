/* The dashboard's tile for each session: its state, chart, top suspect, restarts and nights. */
#pragma once

#include "daemon/control/service_status.h"
#include "report/render/sections/session_entries.h"

/* Those that need action come first. */
void tiles_add(document *d, store *s, const service_status *status, const digest *stored,
               run_linker linker);
