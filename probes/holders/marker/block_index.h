/* Finds the block that a word points into, in constant time. */
#pragma once

#include "probes/holders/marker/image.h"

/* Blocks that lie close together, in buckets of equal width. */
typedef struct {
    uint64_t start, end;
    unsigned shift;
    uint32_t *last_before; /* by bucket: the last block that starts at or before the bucket does */
} block_span;

typedef struct {
    const image_block *blocks;
    size_t count;
    uint64_t lowest, width; /* of all that could be a pointer */
    PL_LIST(block_span) spans;
} block_index;

block_index block_index_build(const image *copy);
void block_index_clear(block_index *index);

static inline bool block_index_covers(const block_index *index, uint64_t address)
{
    return address - index->lowest <= index->width;
}

/* The block that holds the address or ends at it, or PL_NONE. */
uint32_t block_index_find(const block_index *index, uint64_t address);
/* The same for up to a batch of addresses, whose waits for memory then overlap. */
#define BLOCK_INDEX_BATCH 64
void block_index_find_all(const block_index *index, const uint64_t *addresses, size_t count,
                          uint32_t *blocks);
