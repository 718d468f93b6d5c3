#include "probes/preload/shadow.h"

#include "probes/preload/lock.h"
#include "probes/preload/private_pages.h"

#define FIRST_BATCH_LEAVES 3

PER_PROCESS shadow_leaf *_Atomic shadow_branches[SHADOW_BRANCHES];

static PER_PROCESS wire_batch *batch;
static PER_PROCESS size_t batch_leaves;

static bool start_batch(void)
{
    size_t leaves = batch ? 2 * batch_leaves + 1 : FIRST_BATCH_LEAVES;
    if (leaves > WIRE_BATCH_LEAVES)
        leaves = WIRE_BATCH_LEAVES;
    wire_batch *started = pages_take((1 + leaves) * WIRE_PAGE);
    if (!started)
        return false;
    started->previous = (uintptr_t)batch;
    batch = started;
    batch_leaves = leaves;
    probe_header->newest_batch = (uintptr_t)batch;
    return true;
}

static void add_leaf(uint64_t key)
{
    shadow_leaf *_Atomic *branch = &shadow_branches[key >> SHADOW_BRANCH_SHIFT];
    if (!*branch) {
        shadow_leaf *leaves = pages_reserve(SHADOW_BRANCH_LEAVES * sizeof *leaves);
        if (!leaves)
            return;
        pages_count_if_untouched(branch);
        *branch = leaves;
    }
    shadow_leaf *leaf = &(*branch)[(key >> WIRE_LEAF_SHIFT) % SHADOW_BRANCH_LEAVES];
    if (*leaf || ((!batch || batch->count == batch_leaves) && !start_batch()))
        return;
    batch->keys[batch->count] = key >> WIRE_LEAF_SHIFT << WIRE_LEAF_SHIFT;
    pages_count_if_untouched(leaf);
    *leaf = (uint64_t *)batch + (1 + batch->count) * WIRE_LEAF_WORDS;
    batch->count++;
}

uint64_t *shadow_make(uint64_t key)
{
    if (!lock_take())
        return NULL;
    add_leaf(key);
    lock_release();
    uint64_t *word = shadow_find(key);
    if (!word)
        probe_flag(WIRE_LOST_BLOCKS | WIRE_SHADOW_FULL);
    return word;
}
