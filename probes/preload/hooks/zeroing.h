/* Clears new blocks. The pointers that an earlier block left there would make lost blocks look
 * held. */
#pragma once

#include "probes/preload/probe_state.h"

/* From an offset to the size. Only for blocks whose stack was walked: the others die young. */
void zero_new_block(void *block, size_t from, size_t size);
