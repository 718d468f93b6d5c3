/* The heaps other than malloc's, whose blocks are kept in full in the segment. Needs the lock. */
#pragma once

#include "probes/preload/segment.h"

typedef struct {
    uint32_t heap, stack;
    uint64_t address, size, metadata;
    wire_kind kind;
} block_birth;

bool blocks_start(void);

HOT wire_heap *blocks_heap(uint32_t heap)
{
    return SEGMENT_ITEM(wire_heap, heaps, heap);
}

HOT wire_block *blocks_at(uint32_t number)
{
    return SEGMENT_ITEM(wire_block, blocks, number);
}

/* These two return a block's number; or 0, with the loss flagged, when there is no room. */
uint32_t blocks_add(const block_birth *birth);
/* Makes a block of what lies past a block's first `kept` bytes. */
uint32_t blocks_split(uint32_t number, uint64_t kept);

/* Flags the loss, and returns 0. */
uint32_t blocks_turn_away(uint32_t heap);

uint32_t blocks_find(uint32_t heap, uint64_t address); /* or 0 */
void blocks_free_part(uint32_t number, uint64_t bytes);
void blocks_resize(uint32_t number, uint64_t size);
void blocks_remove(uint32_t number);
void blocks_remove_at(uint32_t heap, uint64_t address); /* if there is one */

typedef bool block_test(const wire_block *block, const void *context);
void blocks_remove_if(uint32_t heap, block_test *chosen, const void *context);
