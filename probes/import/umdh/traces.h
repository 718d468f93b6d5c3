/* UMDH's BackTrace ids. Trace n is the profile's stack n. */
#pragma once

#include "probes/import/recording/frames.h"
#include "probes/import/recording/importer.h"

typedef struct {
    frame_table frames;
    pl_index ids;
    struct recent_trace *recent; /* by a hash of the id: every block is looked up */
} trace_table;

/* Reads "BackTrace1AF07D3C". A new id gets a stack if `add`, and else gives PL_NONE. */
bool traces_scan(trace_table *traces, const char **at, bool add, uint32_t *trace);
/* Appends a frame: a bare address, or module!function+offset (file, line). False for other text. */
bool traces_add_frame(trace_table *traces, uint32_t trace, const char *line);
bool traces_is_frame(const char *line);
void traces_clear(trace_table *traces);
