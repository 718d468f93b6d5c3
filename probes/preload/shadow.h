/* Finds the shadow word of an address, without locks; see wire.h. Only the thread that holds a
 * block touches its word, and the allocator orders one holder after another. */
#pragma once

#include "probes/preload/probe_state.h"

#define SHADOW_BRANCH_SHIFT 32
#define SHADOW_BRANCHES (2 * WIRE_FINE_KEY >> SHADOW_BRANCH_SHIFT)
#define SHADOW_BRANCH_LEAVES (1u << (SHADOW_BRANCH_SHIFT - WIRE_LEAF_SHIFT))
/* Blocks larger than this start at least a granule apart, under any allocator. */
#define SHADOW_FINE_BYTES 24

typedef uint64_t *_Atomic shadow_leaf;
extern shadow_leaf *_Atomic shadow_branches[SHADOW_BRANCHES];

HOT uint64_t shadow_key(const void *block)
{
    return (uintptr_t)block & ((1ull << 48) - 1); /* some processors keep tags above */
}

HOT uint64_t shadow_fine_key(const void *block)
{
    return WIRE_FINE_KEY + 4 * shadow_key(block);
}

HOT uint64_t *shadow_find(uint64_t key) /* or NULL */
{
    shadow_leaf *branch = shadow_branches[key >> SHADOW_BRANCH_SHIFT];
    if (UNLIKELY(!branch))
        return NULL;
    uint64_t *leaf = branch[(key >> WIRE_LEAF_SHIFT) % SHADOW_BRANCH_LEAVES];
    return LIKELY(leaf) ? &leaf[(key >> WIRE_GRANULE_SHIFT) % WIRE_LEAF_WORDS] : NULL;
}

/* Adds what shadow_find lacked. NULL, with the loss flagged, when memory is short. */
uint64_t *shadow_make(uint64_t key);
