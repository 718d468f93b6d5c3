/* How plateau reaches a probed process: its shared segment, its memory, and the doorbell that it
 * rings when it has posted a call. See wire.h. */
#pragma once

#include <uv.h>

#include "probes/wire/wire.h"
#include "store/base/memory.h"

typedef struct {
    int64_t id;
    int pid; /* of its maker */
    size_t size;
    intptr_t handle; /* the transport's own, while it is mapped */
} heap_segment;

typedef PL_LIST(heap_segment) heap_segments;

/* Those that look like the probe's: of these processes, and perhaps of others. */
heap_segments transport_list_segments(const int *pids, size_t count);
void transport_remove_orphans(void);
wire_header *transport_map(heap_segment *segment); /* or NULL */
void transport_unmap(const heap_segment *segment, wire_header *header);
/* False once its process has ended or been replaced by another program. */
bool transport_is_in_use(const heap_segment *segment);
/* Takes the pages that were read out of plateau's own resident memory. */
void transport_unload(wire_header *header, size_t size);
void transport_wake(wire_header *header); /* whoever waits for `answered` */
void transport_resume(int pid);           /* after the death of whoever had paused it */

int transport_memory_id(int pid); /* for transport_read_memory, at present */
bool transport_read_memory(int memory_id, uint64_t address, void *into, size_t size);

/* Anybody can ring, so a ring carries nothing but the caller's process id, which comes from the
 * system: 0 for a caller in an unrelated namespace. */
typedef struct doorbell doorbell;
typedef void doorbell_callback(void *context, int pid);

doorbell *doorbell_open(uv_loop_t *loop, uint64_t name, doorbell_callback *rang, void *context,
                        pl_error *err);
void doorbell_close(doorbell *bell); /* accepts NULL; the loop frees it later */
/* Makes sure that a process can ring it, even from a container. Any thread may call. */
void doorbell_extend_to(doorbell *bell, int pid);
bool doorbell_is_alive(uint64_t name);
