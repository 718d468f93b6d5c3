/* Takes the readings and snapshots of a session's roles, in order, off the loop, and records them.
 */
#pragma once

#include <uv.h>

#include "daemon/snapshots/snapshots.h"
#include "probes/runtimes/runtimes.h"

typedef struct sampler sampler;

enum { SAMPLER_MAX_ROLES = 16 };

typedef enum {
    SNAPSHOT_NEVER,
    SNAPSHOT_IF_DUE,
    SNAPSHOT_NOW,
    SNAPSHOT_WITH_HOLDERS,
    SNAPSHOT_LAST
} snapshot_mode;

/* Its strings are copied. */
typedef struct {
    int purpose; /* the caller's own, as is call */
    size_t role; /* of the call, and of the series */
    heap_call call;
    int32_t cycle; /* under way, or PL_NO_CYCLE */
    bool ends_cycle;
    bool is_look; /* the caller's own too */
    snapshot_mode snapshot;
    const char *label;  /* of the snapshot */
    const char *series; /* whose largest stacks are wanted */
} sample_request;

typedef struct {
    pl_measures measures; /* empty if the reading was missed */
    const tree_state *tree;
    bool probed; /* some process of the tree has the probe */
} role_sample;

/* Valid during the callback. */
typedef struct {
    sample_request request;
    double time_s;
    role_sample roles[SAMPLER_MAX_ROLES];
    size_t role_count;
    char *largest_stacks; /* of request.series, or NULL */
} sample;

typedef struct {
    uv_loop_t *loop;
    double start_s; /* of the run, by OS_CLOCK_AWAKE */
    void *context;
    void (*sampled)(void *context, const sample *taken);
    /* May append to a role's reading, just before it is recorded. */
    void (*recording)(void *context, size_t role, pl_measures *measures);
} sampler_options;

/* All is borrowed but the meter. */
typedef struct {
    const char *name;
    process_meter *meter;
    heap_probe *probe;
    snapshots *snapshots;
    store_recorder *recorder;
    runtimes *runtimes;
} sampled_role;

sampler *sampler_open(const sampler_options *options);
void sampler_add_role(sampler *s, const sampled_role *added); /* they are numbered from 0 */
void sampler_add_root(sampler *s, size_t role, int root);     /* as in process_meter_add_root */
/* As in meter_request. */
void sampler_set_limits(sampler *s, size_t role, double private_limit_bytes, bool without_gaps);
void sampler_request(sampler *s, const sample_request *request);
size_t sampler_backlog(const sampler *s); /* the requests that are not yet answered */
/* Takes a snapshot without a reading, if one is due and nothing else waits. */
void sampler_offer_snapshot(sampler *s);
/* A number from the scenario, for the first role's readings up to the end of this cycle. */
void sampler_set_gauge(sampler *s, const char *name, double value, pl_unit unit, bool decides);
/* Whether the system has killed something for memory in the last half minute or so. */
bool sampler_saw_oom_kill(const sampler *s);
/* Serves the waiting requests, completes the snapshots, frees s and calls closed. */
void sampler_close(sampler *s, void (*closed)(void *context));
