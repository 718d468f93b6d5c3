/* One heap profile: live bytes by stack, and the memory map. */
#pragma once

#include "probes/import/recording/frames.h"
#include "store/base/input.h"

typedef struct {
    const char *tool;
    double period_bytes;                /* between samples; 1 or 0 if every block was recorded */
    double listed_bytes, listed_blocks; /* before scaling */
    double stated_bytes;                /* in the header, before scaling */
    double bytes;                       /* after */
    double allocated_bytes;             /* ever; 0 if unknown */
    double unix_s;                      /* when it was taken; 0 if unknown */
    uint64_t program_start;             /* of the first file that is mapped; 0 if there is no map */
} heap_dump;

/* Each counts the stacks into frames, and fills a zeroed dump. It may change the contents. */
typedef bool dump_parser(const pl_input *in, pl_buffer *contents, frame_table *frames,
                         heap_dump *dump, pl_error *err);
dump_parser heap_dump_parse; /* the text of jemalloc, gperftools or Go */
dump_parser pprof_parse;
