/* plateau's side of the allocation probe: every probed process of one target. */
#pragma once

#include <uv.h>

#include "probes/process/meter.h"
#include "store/model/profile.h"

/* Use it from one thread at a time, except where a function says otherwise. */
typedef struct heap_probe heap_probe;

typedef struct {
    const char *library;    /* the path of the preloaded library; NULL when only attaching */
    bool stacks;            /* else totals alone */
    bool abort_over_budget; /* a custom heap aborts its process at the offending allocation */
    uv_loop_t *loop; /* NULL for no probe at all: descriptors are grouped, and nothing else */
    void *context;
    void (*called)(void *context); /* a call may be waiting; see heap_probe_next_call */
} heap_probe_options;

heap_probe *heap_probe_open(const heap_probe_options *options, pl_error *err);
void heap_probe_close(heap_probe *probe); /* accepts NULL; leaves nothing behind */
bool heap_probe_has_stacks(const heap_probe *probe);

/* Edits a target's whole environment (NAME=VALUE) so that it loads the probe. */
void heap_probe_prepare_environment(const heap_probe *probe, pl_strings *environment);

/* One reading of the processes now in the tree: appends the heap, library and gauge series. Their
 * names last until the next reading. Cheap enough for the end of every cycle. */
void heap_probe_read(heap_probe *probe, const pid_list *processes, pl_measures *measures,
                     probe_overhead *overhead);

/* Appends the ledger series that explain private_bytes, as of the latest reading. */
void heap_probe_explain(heap_probe *probe, double private_bytes, pl_measures *measures);

/* Appends a sentence for each thing lost or not seen that has not been reported yet. */
void heap_probe_blind_spots(heap_probe *probe, pl_strings *sentences);

/* Stamps the blocks that are born from now on. Any thread may call it, at any time. */
#define HEAP_PROBE_EPOCHS 65536
void heap_probe_set_epoch(heap_probe *probe, uint32_t epoch);
/* A cycle has ended or, in a run without cycles, a moment has passed. This is the clock by which
 * the probe tells blocks that last from those that do not. Any thread may call it, at any time. */
void heap_probe_tick(heap_probe *probe);

/* Calls from the target that want an answer. The loop's thread may use these at any time. */
typedef struct {
    enum { HEAP_CALL_CYCLE, HEAP_CALL_BUDGET_SET, HEAP_CALL_BUDGET_BROKEN, HEAP_CALL_CRASH } kind;
    char name[128]; /* the level (may be empty), the heap's series, or the cause of a crash */
    double bytes;   /* the budget */
    uint64_t ticket;
    int pid;           /* that is about to die */
    pl_profile *stack; /* of its crash, as the only one, without symbols; the caller frees it */
} heap_call;

bool heap_probe_next_call(heap_probe *probe, heap_call *call);
/* plateau_cycle waits for this, briefly, so that the reading is taken between two cycles. */
void heap_probe_answer(heap_probe *probe, const heap_call *call);
