/* Drives a target through its cycles from a Lua script, as coroutines on the caller's loop. */
#pragma once

#include <uv.h>

#include "scenarios/engine/host.h"
#include "store/model/workload.h"

typedef struct scenario scenario;

typedef struct {
    uv_loop_t *loop;
    const pl_workload *workload; /* with its seed and times set; copied */
    bool watching;
    scenario_host host;
    const char *directory; /* the private one, taken over; NULL: made if it is asked for */
} scenario_options;

/* Compiles the script and runs none of it. */
scenario *scenario_open(const scenario_options *options, pl_error *err);
void scenario_tell(scenario *s, const scenario_message *message); /* never runs the script */
/* Call once, at any time outside a call to the host. The loop frees s later. */
void scenario_close(scenario *s);
