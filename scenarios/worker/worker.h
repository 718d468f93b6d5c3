/* A scenario in a process of its own, so that no script can stall or crash plateau. It is used as
 * in scenario.h, but a script that does not compile is reported by HOST_FAILED. */
#pragma once

#include "scenarios/scenario.h"

typedef struct script_worker script_worker;

script_worker *script_worker_open(const scenario_options *options, pl_error *err);
void script_worker_tell(script_worker *w, const scenario_message *message);
size_t script_worker_backlog(const script_worker *w); /* the bytes that it has yet to take */
void script_worker_close(script_worker *w);
