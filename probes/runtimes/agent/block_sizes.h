/* The sizes of blocks whose allocator is not told them when they are freed: a byte for each 16
 * bytes of address space. A large block's size is in the bytes that follow its first, each of which
 * has SIZES_MARKED. So an unmarked byte that is not 0 begins a block. */
#pragma once

#include "probes/runtimes/agent/agent.h"

enum {
    SIZES_GRANULE_SHIFT = 4,
    SIZES_LEAF_SHIFT = 27,
    SIZES_ADDRESS_BITS = 48,
    SIZES_UNIT = 8,
    SIZES_LARGE = 0x3f,
    SIZES_SEEN = 0x40, /* these two are the user's own bits */
    SIZES_MARKED = 0x80,
};

extern uint8_t **sizes_leaves;

bool sizes_open(void);
uint8_t *sizes_add_leaf(const void *block); /* the block's byte, or NULL */
/* These return the size as it is counted. */
size_t sizes_set_large(uint8_t *byte, size_t size);
size_t sizes_get_large(const uint8_t *byte);

/* Or NULL. */
HOT uint8_t *sizes_byte(const void *block)
{
    uintptr_t address = (uintptr_t)block & ((1ull << SIZES_ADDRESS_BITS) - 1);
    uint8_t *leaf = sizes_leaves[address >> SIZES_LEAF_SHIFT];
    return leaf ? leaf + ((address & ((1u << SIZES_LEAF_SHIFT) - 1)) >> SIZES_GRANULE_SHIFT) : NULL;
}

HOT size_t sizes_set(uint8_t *byte, size_t size)
{
    size_t units = (size + SIZES_UNIT - 1) / SIZES_UNIT;
    if (UNLIKELY(units >= SIZES_LARGE))
        return sizes_set_large(byte, size);
    *byte = (uint8_t)units;
    return units * SIZES_UNIT;
}

HOT size_t sizes_get(const uint8_t *byte)
{
    size_t units = *byte & SIZES_LARGE;
    return UNLIKELY(units == SIZES_LARGE) ? sizes_get_large(byte) : units * SIZES_UNIT;
}
