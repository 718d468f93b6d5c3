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
} scenario_options;

/* Compiles the script and runs none of it. */
scenario *scenario_open(const scenario_options *options, pl_error *err);
/* Runs the script's top level and setup(). After host.ready it waits for scenario_next_cycle. */
void scenario_start(scenario *s);
bool scenario_has_cycles(const scenario *s); /* known from host.ready on */
/* Whether host.failed is about a fail pattern, which stands even if the target then dies. */
bool scenario_matched_fail_pattern(const scenario *s);
void scenario_next_cycle(scenario *s);
void scenario_snapshot_taken(scenario *s);
/* The target's output as it arrives; stream is 1 or 2. */
void scenario_feed(scenario *s, int stream, const char *bytes, size_t size);
/* Abandons the step under way, runs teardown() if asked to, then calls host.finished. */
void scenario_finish(scenario *s, bool tear_down);
/* Call once, at any time outside a host callback. The loop frees s later. */
void scenario_close(scenario *s);
