/* The collected runtimes in one target's processes: what is live in each after a collection, and
 * which of them are not seen into. */
#pragma once

#include "probes/heap/heap_probe.h"
#include "store/model/marks.h"

/* Use it from one thread at a time, and never beside the heap probe. */
typedef struct runtimes runtimes;

typedef enum {
    RUNTIMES_RECOGNISE, /* only say what is unseen */
    RUNTIMES_OBSERVE,   /* read what can be read without a trace */
    RUNTIMES_COLLECT,
} runtimes_access;

typedef struct {
    runtimes_access access;
    bool launched;
    double planned_s; /* or 0, as is planned_cycles */
    int64_t planned_cycles;
} runtimes_options;

runtimes *runtimes_open(const runtimes_options *options);
void runtimes_close(runtimes *r); /* accepts NULL */

/* Edits a target's whole environment so that it loads the agent. Call it before the probe's. */
void runtimes_prepare_environment(runtimes *r, pl_strings *environment);

typedef struct {
    const pid_list *processes;
    heap_probe *stacks; /* gets the scripts' call stacks; or NULL */
    double time_s;
    int32_t cycle;
    bool ends_cycle, is_last;
} runtimes_request;

/* A runtime that is at rest collects when it next runs. Its answer then belongs to the reading at
 * which it was asked. */
typedef struct {
    pl_measures late; /* of the latest earlier reading that asked */
    bool asked;       /* at this one */
} runtimes_answers;

/* One reading. It may wait for collections. */
runtimes_answers runtimes_read(runtimes *r, const runtimes_request *request, pl_measures *measures,
                               pl_strings *blind_spots);

/* Adds the fields that hold scripts' stacks, where a runtime tells and its live heap is within the
 * limit. It pauses each such process for up to some seconds. */
void runtimes_find_holders(runtimes *r, heap_probe *stacks, double limit_bytes,
                           pl_marks_list *marks);
