/* The probed processes that this plateau reads. The loop's thread adds to them when one calls, and
 * the reading thread adds and removes. */
#pragma once

#include <pthread.h>

#include "probes/heap/heap_probe.h"
#include "probes/heap/probed_process.h"

typedef PL_LIST(guest *) guest_list;

typedef struct {
    uint64_t doorbell;
    uint64_t secret; /* by which a launched process is known before any reading has found it */
    bool abort_over_budget;

    pthread_mutex_t lock; /* for what follows */
    guest_list attached;
    uint32_t epoch, serials;
} roster;

bool roster_open(roster *members, bool abort_over_budget, pl_error *err);
void roster_close(roster *members);
void roster_set_epoch(roster *members, uint32_t epoch);
/* Attaches to a process that has rung the doorbell, if it knows the secret. */
void roster_admit(roster *members, pid_t pid);

typedef struct {
    guest_list counted; /* the current ones; if there are none, the last that were */
    guest_list dropped; /* for the caller to detach */
    PL_LIST(heap_process) unprobed;
} roll_call;

/* Replaces the contents of the roll. */
void roster_update(roster *members, const heap_process *processes, size_t count, roll_call *roll);
