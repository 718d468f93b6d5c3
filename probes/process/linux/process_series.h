/* Turns a process tree into the process and executable series. */
#pragma once

#include "probes/process/linux/process_tree.h"
#include "store/model/series.h"

typedef struct process_meter process_meter;

typedef struct {
    double time_s;
    bool ends_cycle;
    double dear_share; /* of the time, that each kind of dear file may take on average */
    /* What the allocation probe keeps in the tree, which is not the target's. */
    double own_private_bytes, own_shared_bytes, own_virtual_bytes, own_mappings, own_fds;
} meter_request;

process_meter *process_meter_new(void);
void process_meter_free(process_meter *meter);

/* Appends the measures of a tree that has just been refreshed; what could not be read is left out.
 * Returns process/private, or NAN. Names last as long as the meter. */
double process_meter_read(process_meter *meter, process_tree *tree, const meter_request *request,
                          pl_measures *measures);

/* The executable that has held the most memory so far, or NULL. */
const char *process_meter_executable(const process_meter *meter);
