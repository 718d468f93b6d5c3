/* Blocks that are ranges of address space, any part of which can be unmapped. Needs the lock. */
#pragma once

#include "probes/preload/blocks.h"

/* Replaces whatever was there. */
void regions_add(const block_birth *birth);
void regions_remove(uint64_t address, uint64_t size);
/* Whatever in the birth's range belongs to the heap `from` is born again in the birth's heap. */
void regions_move(uint32_t from, const block_birth *birth);
const wire_block *regions_find(uint64_t address); /* the one around it, or NULL */
uint64_t regions_next_start(uint64_t address);    /* at or above it; or UINT64_MAX */
