/* The live blocks of one snapshot, and what comparing addresses between snapshots shows. */
#pragma once

#include "store/model/profile.h"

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
