#include "probes/runtimes/agent/block_sizes.h"

enum { DIGITS = 7, DIGIT_BITS = 7 };

uint8_t **sizes_leaves;

bool sizes_open(void)
{
    sizes_leaves = agent_map(sizeof *sizes_leaves << (SIZES_ADDRESS_BITS - SIZES_LEAF_SHIFT));
    return sizes_leaves;
}

uint8_t *sizes_add_leaf(const void *block)
{
    uintptr_t address = (uintptr_t)block & ((1ull << SIZES_ADDRESS_BITS) - 1);
    uint8_t **leaf = &sizes_leaves[address >> SIZES_LEAF_SHIFT];
    agent_lock();
    if (!*leaf) /* with room for the size of a large block that begins at its very end */
        *leaf = agent_map((1u << (SIZES_LEAF_SHIFT - SIZES_GRANULE_SHIFT)) + DIGITS);
    agent_unlock();
    return sizes_byte(block);
}

size_t sizes_set_large(uint8_t *byte, size_t size)
{
    *byte = SIZES_LARGE;
    for (int i = 0; i < DIGITS; i++)
        byte[1 + i] = (uint8_t)(SIZES_MARKED | size >> i * DIGIT_BITS);
    return size;
}

size_t sizes_get_large(const uint8_t *byte)
{
    size_t size = 0;
    for (int i = 0; i < DIGITS; i++)
        size |= (size_t)(byte[1 + i] & ~SIZES_MARKED) << i * DIGIT_BITS;
    return size;
}
