/* What the readers of UMDH's logs and comparisons share. */
#pragma once

#include "probes/import/recording/frames.h"
#include "probes/import/recording/importer.h"

/* Reads "BackTrace1AF07D3C". A new id gets a stack if `add`, and else gives PL_NONE. */
bool traces_scan(frame_table *frames, const char **at, bool add, uint32_t *trace);
/* Whether the line is a frame, an address or module!function. Unless PL_NONE, the trace gets it. */
bool traces_add_frame(frame_table *frames, uint32_t trace, const char *line);

typedef struct {
    uint64_t address, size;
    uint32_t trace;
    uint32_t born; /* the first snapshot of the unbroken series that has it */
} umdh_block;

typedef PL_LIST(umdh_block) block_list;

/* The rest need both lists sorted. */
void blocks_sort(block_list *blocks);
/* A block is as old as the one at its address before, unless the size or the trace has changed:
 * then the address was used again. Counts those, and returns how many were kept. */
size_t blocks_inherit_ages(block_list *blocks, const block_list *before, uint32_t snapshot,
                           size_t *reused);
/* Adds the cohorts of this snapshot to the stacks. */
void blocks_take_census(const block_list *blocks, uint32_t snapshot, pl_profile *profile);
/* Adds the addresses that a trace holds in both lists to its latest shared_with_last. */
void blocks_count_shared(const block_list *blocks, const block_list *last, pl_profile *profile);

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

bool umdh_read_snapshot(pl_input *in, frame_table *traces, heap_table *heaps,
                        umdh_snapshot *snapshot, pl_error *err);
void umdh_snapshot_clear(umdh_snapshot *snapshot);

/* "+ <delta> ( <new> - <old>) <blocks> allocs BackTrace<id>", which may be followed by the same for
 * blocks: "+ <delta> ( <new> - <old>) BackTrace<id> allocations". Nothing says in what radix. */
#define UMDH_FIELD "\\h*((?:0x)?0*[[:xdigit:]]{1,12})\\h*"
#define UMDH_CHANGE                                                              \
    "^\\h*([-+])" UMDH_FIELD "\\(" UMDH_FIELD "-" UMDH_FIELD "\\)(?:" UMDH_FIELD \
    "allocs|(?=\\h*BackTrace))"

/* Names the frames of the known traces. With none, makes a recording of its two snapshots. */
bool umdh_read_comparison(importer *imp, pl_input *in, frame_table *traces, pl_error *err);
