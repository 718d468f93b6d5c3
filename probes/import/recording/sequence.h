/* The order and the times of files that each hold one snapshot. */
#pragma once

#include "probes/import/recording/importer.h"

typedef struct {
    pl_input *in;
    double wall_s; /* by the clock of the machine that wrote it, or NAN */
    bool is_unix;  /* wall_s is Unix time */
    double time_s; /* since the first */
    size_t given;  /* its place on the command line */
} sequence_item;

typedef PL_LIST(sequence_item) sequence;

/* Sorts the files by the times that they state, else by those in their names, else as they were
 * given or numbered, and makes a snapshot of each. With no times, a step is one step_name. */
bool sequence_order(sequence *files, importer *imp, const char *step_name, bool by_number,
                    pl_error *err);
