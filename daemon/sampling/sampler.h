/* Takes a target's readings and snapshots, one at a time, off the loop, and records them. */
#pragma once

#include <uv.h>

#include "daemon/sampling/run_clock.h"
#include "daemon/snapshots/snapshots.h"
#include "probes/process/linux/system_limits.h"

typedef struct sampler sampler;

typedef enum { SNAPSHOT_NEVER, SNAPSHOT_IF_DUE, SNAPSHOT_NOW, SNAPSHOT_LAST } snapshot_wish;

/* Its strings are copied. */
typedef struct {
    int purpose; /* the caller's own, as is call */
    heap_call call;
    int32_t cycle; /* under way, or PL_NO_CYCLE */
    bool ends_cycle;
    snapshot_wish snapshot;
    const char *label;  /* of the snapshot */
    const char *series; /* whose largest stacks are wanted */
} sample_request;

/* Valid during the callback. */
typedef struct {
    const sample_request *request;
    double time_s;
    const pl_measures *measures; /* empty if the reading was missed */
    double private_bytes;        /* or NAN */
    size_t processes;
    bool probed;       /* some process of the tree has the probe */
    pid_t largest_pid; /* or 0 */
    bool root_gone;    /* a watched process has exited */
    const char *executable;
    const char *largest_stacks; /* of request->series, or NULL */
    machine_memory machine;     /* fresh when the target holds much of it */
} sample;

typedef struct {
    uv_loop_t *loop;
    pid_t root;
    tree_scope scope;
    heap_probe *probe; /* borrowed, as is snapshots; either may be NULL */
    snapshots *snapshots;
    store_recorder *recorder;
    clock_reading start;
    void *context;
    void (*sampled)(void *context, const sample *taken);
} sampler_options;

sampler *sampler_open(const sampler_options *options, pl_error *err);
void sampler_request(sampler *s, const sample_request *request);
/* A chance of a snapshot between readings, which is taken if it is due and nothing else waits. */
void sampler_glance(sampler *s);
size_t sampler_backlog(const sampler *s);
/* A number from the scenario, for the readings up to the end of this cycle. */
void sampler_set_gauge(sampler *s, const char *name, double value, pl_unit unit, bool decides);
/* Whether the kernel has killed something for memory in the last half minute or so. */
bool sampler_saw_oom_kill(sampler *s);
/* Serves the waiting requests, completes the snapshots, frees s and calls closed. */
void sampler_close(sampler *s, void (*closed)(void *context));
