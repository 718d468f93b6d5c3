#include "probes/runtimes/agent/block_sizes.h"

#include <string.h>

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
        *leaf = agent_map((1u << (SIZES_LEAF_SHIFT - SIZES_GRANULE_SHIFT)) + sizeof(size_t));
    agent_unlock();
    return sizes_byte(block);
}

size_t sizes_set_large(uint8_t *byte, size_t size)
{
    *byte = SIZES_LARGE;
    memcpy(byte + 1, &size, sizeof size);
    return size;
}

size_t sizes_get_large(const uint8_t *byte)
{
    size_t size;
    memcpy(&size, byte + 1, sizeof size);
    return size;
}
