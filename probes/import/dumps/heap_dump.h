/* One heap profile of jemalloc, gperftools or Go: live bytes by stack, then the memory map. */
#pragma once

#include "probes/import/recording/frames.h"
#include "store/base/input.h"

typedef struct {
    size_t first, depth;  /* of its addresses */
    double bytes, blocks; /* scaled for sampling */
} dump_record;

/* Empty when zeroed. */
typedef struct {
    const char *tool;
    double period_bytes;                /* between samples; 1 or 0 if every block was recorded */
    double listed_bytes, listed_blocks; /* before scaling */
    double bytes;                       /* after */
    double allocated_bytes;             /* ever; 0 if unknown */
    uint64_t program_start;             /* of the first file that is mapped; 0 if there is no map */
    PL_LIST(dump_record) records;       /* those that hold something */
    PL_LIST(uint64_t) addresses;
} heap_dump;

/* Also replaces the mappings of frames. */
bool heap_dump_read(pl_input *in, frame_table *frames, heap_dump *dump, pl_error *err);
void heap_dump_clear(heap_dump *dump);
