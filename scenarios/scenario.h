/* Drives a target through its cycles from a Lua script, as coroutines on the caller's loop. */
#pragma once

#include <uv.h>

#include "store/model/run.h"
#include "store/model/script.h"
#include "store/model/workload.h"

typedef struct scenario scenario;

typedef struct {
    const pl_strings *command;     /* empty: the one from the command line */
    const pl_strings *environment; /* NAME=VALUE, added to the target's */
    const char *directory;         /* or NULL */
    bool pty;
} scenario_launch;

/* What a script does to the world. No part of the script runs before one of these returns. */
typedef struct {
    void *context;
    /* Called once: by the script, or for it when it does not launch anything. Only action, failed
     * and finished can come earlier. */
    bool (*launch)(void *context, const scenario_launch *launch, pl_error *err);
    int (*pid)(void *context);
    bool (*send)(void *context, const char *bytes, size_t size, pl_error *err);
    size_t (*unsent)(void *context); /* bytes that wait for the target to read; may be NULL */
    bool (*signal)(void *context, int number, pl_error *err);
    void (*ready)(void *context); /* setup is over */
    void (*cycle_began)(void *context, int32_t number);
    /* The host takes its reading, then calls scenario_next_cycle or scenario_finish. */
    void (*cycle_ended)(void *context);
    void (*level)(void *context, const char *name);
    void (*phase)(void *context, const char *name);
    void (*gauge)(void *context, const char *name, double value, pl_unit unit, bool decides);
    void (*mark)(void *context, const char *label);
    /* The host takes it, then calls scenario_snapshot_taken; or it declines. */
    bool (*snapshot)(void *context, const char *label);
    void (*action)(void *context, const pl_action *action); /* for the journal and the transcript */
    /* The script has stopped for good: PL_END_ERROR, PL_END_HUNG, or PL_END_STOPPED by stop(). */
    void (*failed)(void *context, pl_end end, const char *detail);
    void (*finished)(void *context); /* the answer to scenario_finish */
} scenario_host;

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
