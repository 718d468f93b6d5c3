/* UMDH's BackTrace ids. Trace n is the profile's stack n. */
#pragma once

#include "probes/import/recording/frames.h"
#include "probes/import/recording/importer.h"

/* Reads "BackTrace1AF07D3C". A new id gets a stack if `add`, and else gives PL_NONE. */
bool traces_scan(frame_table *frames, const char **at, bool add, uint32_t *trace);
/* Whether the line is a frame, an address or module!function. Unless PL_NONE, the trace gets it. */
bool traces_add_frame(frame_table *frames, uint32_t trace, const char *line);
