/* The probed processes that this plateau reads. The loop's thread adds to them when one calls, and
 * the reading thread adds and removes. */
#pragma once

#include "probes/heap/heap_probe.h"
#include "probes/heap/probed_process.h"

typedef PL_LIST(probed_process *) probed_process_list;

typedef struct {
    uint64_t doorbell;
    uint64_t secret; /* by which a launched process is known before any reading has found it */
    bool abort_over_budget;

    uv_mutex_t lock; /* for what follows */
    probed_process_list attached;
    uint32_t epoch, serials;
} process_table;

void process_table_open(process_table *table, bool abort_over_budget);
void process_table_close(process_table *table);
void process_table_set_epoch(process_table *table, uint32_t epoch);
void process_table_tick(process_table *table);
/* Attaches to a process that has rung the doorbell, if it knows the secret. */
void process_table_admit(process_table *table, int pid);

typedef struct {
    probed_process_list counted; /* the current ones; if there are none, the last that were */
    probed_process_list dropped; /* for the caller to detach */
    pid_list unprobed;           /* in order */
} process_changes;

/* Replaces the contents of `found`. */
void process_table_update(process_table *table, const pid_list *processes, process_changes *found);
