/* Pauses a probed process, copies it, and lets it go on. Each system has its own. */
#pragma once

#include "probes/heap/probed_process.h"
#include "probes/holders/marker/image.h"

/* Bounds this process's CPU time, and has the system end it before any other when memory is short.
 */
void capture_limit_self(void);

/* Fills an empty image but for its sites. A process with more than limit_bytes to copy is refused
 * without a pause. The error is a clause about "it". */
bool capture_process(const probed_process *process, uint64_t limit_bytes, image *copy,
                     pl_error *err);

/* For each system's capture_process. */
uint64_t capture_count_blocks(const probed_process *process);
bool capture_fits(uint64_t bytes, uint64_t blocks, uint64_t limit_bytes, uint64_t available_bytes,
                  pl_error *err);
/* Makes roots of the blocks that are within realloc, which the shadow lacks. During the pause. */
void capture_resized_blocks(const probed_process *process, image *copy);
