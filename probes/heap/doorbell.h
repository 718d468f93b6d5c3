/* Where probed processes ring when they have posted a call; see wire.h. Anybody can ring, so a ring
 * carries nothing but the caller's process id, which comes from the kernel. For the loop's thread.
 */
#pragma once

#include "probes/heap/probed_process.h"

typedef struct {
    int events; /* an epoll descriptor */
    int listener;
    PL_LIST(int) callers; /* those that have yet to hang up */
} doorbell;

bool doorbell_open(doorbell *bell, uint64_t name, pl_error *err);
void doorbell_close(doorbell *bell);
/* Takes one ring, or returns false. The pid is 0 for a caller in an unrelated namespace. */
bool doorbell_next_ring(doorbell *bell, pid_t *pid);

bool doorbell_is_alive(uint64_t name);
/* Lets the process go on from every call up to this one. */
void doorbell_answer(const probed_process *process, uint32_t call);
