/* One UMDH log, in either syntax: a line for each block, or one for each trace and size. */
#pragma once

#include "probes/import/umdh/address_matching.h"
#include "probes/import/umdh/traces.h"

typedef struct {
    double wall_s;    /* or NAN */
    char machine[64]; /* or empty */
    double pid;       /* or 0 */
} umdh_header;

typedef struct {
    int64_t bytes, blocks;
    uint32_t heap; /* of its largest record */
    int64_t largest;
} trace_total;

typedef struct {
    int64_t bytes;
    bool listed;
} heap_total;

typedef struct {
    char *name;
    pl_readings readings;
    size_t logs_with_blocks;
    uint32_t missing_from; /* the latest log that lacks it */
} heap_history;

/* The heaps of all the logs, by address. 0 stands for the one of a log that names none. */
typedef struct {
    pl_index addresses;
    PL_LIST(heap_history) list;
} heap_table;

/* Empty when zeroed. Totals end with the last trace or heap that the log has. */
typedef struct {
    block_list blocks; /* by address; none in the old syntax */
    bool aggregated;   /* it has records in the old syntax */
    PL_LIST(trace_total) traces;
    PL_LIST(heap_total) heaps;
    int64_t block_count;
} umdh_snapshot;

umdh_header umdh_read_header(const char *head);
bool umdh_read_snapshot(pl_input *in, frame_table *traces, heap_table *heaps,
                        umdh_snapshot *snapshot, pl_error *err);
void umdh_snapshot_clear(umdh_snapshot *snapshot);
