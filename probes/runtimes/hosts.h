/* The processes of a tree, and the runtimes that each is found to host. */
#pragma once

#include "probes/runtimes/reader.h"
#include "probes/runtimes/runtimes.h"

typedef struct {
    bool recognised;
    runtime_reader *reader; /* or NULL */
    reader_state state;
    live_heap heap;
    unsigned rounds;     /* in which it was recognised */
    unsigned unanswered; /* of those, the latest in a row */
} hosted_runtime;

typedef struct {
    int pid;
    bool present, closed; /* closed: its memory cannot be read */
    uint64_t readings;
    process_memory *memory; /* or NULL */
    hosted_runtime runtimes[PL_RUNTIMES];
} runtime_host;

typedef PL_LIST(runtime_host) runtime_hosts; /* by pid */

void hosts_update(runtime_hosts *hosts, const pid_list *processes, runtimes_access access);
/* Brings the runtime's state and heap up to date. */
void hosts_read(runtime_host *host, pl_runtime runtime, heap_probe *stacks);
void hosts_clear(runtime_hosts *hosts);
