/* What `umdh OLD NEW` writes: the traces that changed, with their frames named. */
#pragma once

#include "probes/import/umdh/traces.h"

bool umdh_is_comparison(const char *head);
/* Names the frames of the traces that are known already. */
bool umdh_take_names(importer *imp, pl_input *in, trace_table *traces, pl_error *err);
/* Makes a recording of the two snapshots that it compares. */
bool umdh_read_comparison(importer *imp, pl_input *in, trace_table *traces, pl_error *err);
