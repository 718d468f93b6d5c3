/* Turns a process tree into the process and executable series. */
#pragma once

#include "probes/process/linux/process_tree.h"

typedef struct process_series process_series;

process_series *process_series_new(void);
void process_series_free(process_series *meter);

/* Appends the measures of a tree that has just been refreshed; what could not be read is left out.
 * Returns process/private, or NAN. Names last as long as the meter. */
double process_series_read(process_series *meter, process_tree *tree, const meter_request *request,
                           pl_measures *measures);

/* The executable that has held the most memory so far, or NULL. */
const char *process_series_executable(const process_series *meter);
