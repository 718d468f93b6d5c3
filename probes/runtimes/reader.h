/* What reads one runtime in one process. A new way into a runtime is another of these. */
#pragma once

#include "probes/heap/heap_stacks.h"
#include "probes/runtimes/process.h"

typedef enum {
    READER_ABSENT, /* the runtime has not started there, or cannot be reached this way */
    READER_UNKNOWN_VERSION,
    READER_ASKED,      /* and it has not run since */
    READER_COLLECTING, /* it has seen the request */
    READER_ANSWERED,   /* or has nothing to answer */
    READER_GONE,
} reader_state;

/* As of the latest collection. */
typedef struct {
    bool known;
    bool partial; /* some of the runtime's heaps are not in it */
    double live_bytes, mapped_bytes;
    double cost_s; /* of all the collections that were asked for */
    heap_usages stacks;
} live_heap;

typedef struct runtime_reader runtime_reader;

struct runtime_reader {
    /* It answers at once, and not just when the program next allocates. */
    bool is_prompt;
    void (*ask)(runtime_reader *reader); /* for a collection */
    /* Brings the heap up to date. Stacks are left out if `stacks` is NULL. */
    reader_state (*read)(runtime_reader *reader, heap_probe *stacks, live_heap *heap);
    void (*close)(runtime_reader *reader);
    /* NULL where the runtime does not tell. The first is `ask` with a search for holders. Once its
     * answer has been read, the second adds them to the marks, by the probe's numbers for stacks.
     */
    void (*ask_for_holders)(runtime_reader *reader);
    void (*read_holders)(runtime_reader *reader, pl_marks_list *marks);
};

/* Each borrows the memory, and gives NULL if it has no way in. */
runtime_reader *agent_reader_open(process_memory *memory, const process_survey *process,
                                  pl_runtime runtime);
runtime_reader *go_reader_open(process_memory *memory, const process_survey *process);
