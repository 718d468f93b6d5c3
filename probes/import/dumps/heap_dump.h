/* One heap profile of jemalloc, gperftools or Go: live bytes by stack, then the memory map. */
#pragma once

#include "probes/import/recording/frames.h"
#include "store/base/input.h"

#define HEAP_DUMP_TOO_LARGE "more than 2 million stacks, 50 million frames or 1 PB, the limits"

typedef struct {
    size_t first, depth;  /* of its frames */
    double bytes, blocks; /* scaled for sampling */
} dump_record;

typedef struct {
    uint64_t address;
    uint32_t location; /* if the dump names it, else PL_NONE */
} dump_frame;

/* Empty when zeroed. */
typedef struct {
    const char *tool;
    double period_bytes;                /* between samples; 1 or 0 if every block was recorded */
    double listed_bytes, listed_blocks; /* before scaling */
    double bytes;                       /* after */
    double allocated_bytes;             /* ever; 0 if unknown */
    double unix_s;                      /* when it was taken; 0 if unknown */
    uint64_t program_start;             /* of the first file that is mapped; 0 if there is no map */
    PL_LIST(dump_record) records;       /* those that hold something */
    PL_LIST(dump_frame) frames;
} heap_dump;

/* Also replaces the mappings of frames. */
bool heap_dump_read(pl_input *in, frame_table *frames, heap_dump *dump, pl_error *err);
/* Each extends the dump's last stack outwards. */
void heap_dump_add_frame(heap_dump *dump, dump_record *record, dump_frame frame);
void heap_dump_add_named(heap_dump *dump, dump_record *record, frame_table *frames,
                         const char *function, const char *file, uint32_t line);
bool heap_dump_within_limits(const heap_dump *dump);
void heap_dump_clear(heap_dump *dump);
