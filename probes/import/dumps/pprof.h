/* A heap profile in pprof's format, a protocol buffer, as Go and others write it. */
#pragma once

#include "probes/import/dumps/heap_dump.h"

/* The input is binary. */
bool pprof_read(pl_input *in, frame_table *frames, heap_dump *dump, pl_error *err);
