/* Turns a process tree into the process and executable series. */
#pragma once

#include "probes/process/linux/process_tree.h"
#include "store/model/series.h"

typedef struct process_series process_series;

typedef struct {
    double time_s;
    bool ends_cycle;
    double cpu_share; /* of the time, that each kind of expensive file may take on average */
    /* What the allocation probe keeps in the tree, which is not the target's. */
    double own_private_bytes, own_shared_bytes, own_virtual_bytes, own_mappings, own_fds;
} meter_request;

process_series *process_series_new(void);
void process_series_free(process_series *meter);

/* Appends the measures of a tree that has just been refreshed; what could not be read is left out.
 * Returns process/private, or NAN. Names last as long as the meter. */
double process_series_read(process_series *meter, process_tree *tree, const meter_request *request,
                           pl_measures *measures);

/* The executable that has held the most memory so far, or NULL. */
const char *process_series_executable(const process_series *meter);
