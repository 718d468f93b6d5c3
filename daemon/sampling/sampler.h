/* Takes a target's readings and snapshots, one at a time, off the loop, and records them. */
#pragma once

#include <uv.h>

#include "daemon/snapshots/snapshots.h"

typedef struct sampler sampler;

typedef enum { SNAPSHOT_NEVER, SNAPSHOT_IF_DUE, SNAPSHOT_NOW, SNAPSHOT_LAST } snapshot_mode;

/* Its strings are copied. */
typedef struct {
    int purpose; /* the caller's own, as is call */
    heap_call call;
    int32_t cycle; /* under way, or PL_NO_CYCLE */
    bool ends_cycle;
    snapshot_mode snapshot;
    const char *label;  /* of the snapshot */
    const char *series; /* whose largest stacks are wanted */
} sample_request;

/* Valid during the callback. */
typedef struct {
    sample_request request;
    double time_s;
    pl_measures measures; /* empty if the reading was missed */
    const tree_state *tree;
    bool probed;          /* some process of the tree has the probe */
    char *largest_stacks; /* of request.series, or NULL */
} sample;

typedef struct {
    uv_loop_t *loop;
    process_meter *meter; /* taken over */
    heap_probe *probe;    /* borrowed, as is snapshots; either may be NULL */
    snapshots *snapshots;
    store_recorder *recorder;
    double start_s; /* of the run, by OS_CLOCK_AWAKE */
    void *context;
    void (*sampled)(void *context, const sample *taken);
} sampler_options;

sampler *sampler_open(const sampler_options *options);
void sampler_request(sampler *s, const sample_request *request);
size_t sampler_backlog(const sampler *s); /* the requests that are not yet answered */
/* Takes a snapshot without a reading, if one is due and nothing else waits. */
void sampler_offer_snapshot(sampler *s);
/* A number from the scenario, for the readings up to the end of this cycle. */
void sampler_set_gauge(sampler *s, const char *name, double value, pl_unit unit, bool decides);
/* Whether the system has killed something for memory in the last half minute or so. */
bool sampler_saw_oom_kill(const sampler *s);
/* Serves the waiting requests, completes the snapshots, frees s and calls closed. */
void sampler_close(sampler *s, void (*closed)(void *context));
