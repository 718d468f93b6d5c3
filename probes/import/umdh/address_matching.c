#include "probes/import/umdh/address_matching.h"

#define DIGIT_BITS 11
#define DIGITS (1u << DIGIT_BITS)

/* A radix sort: with millions of blocks, qsort would take longer than reading the log. */
void blocks_sort(block_list *blocks)
{
    size_t count = blocks->count;
    uint64_t differing = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        differing |= blocks->items[i].address ^ blocks->items[0].address;
        sorted &= blocks->items[i].address >= blocks->items[i - 1].address;
    }
    if (sorted)
        return;
    umdh_block *from = blocks->items, *to = pl_resize(NULL, count, sizeof *to);
    while (differing) {
        int shift = __builtin_ctzll(differing);
        differing &= ~((uint64_t)(DIGITS - 1) << shift);
        size_t place[DIGITS + 1] = { 0 };
        for (size_t i = 0; i < count; i++)
            place[(from[i].address >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            place[digit] += place[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[place[(from[i].address >> shift) % DIGITS]++] = from[i];
        umdh_block *emptied = from;
        from = to;
        to = emptied;
    }
    free(to);
    *blocks = (block_list){ from, count, count };
}

/* The block at this address, searching on from *next; or NULL. */
static const umdh_block *seek(const block_list *blocks, size_t *next, uint64_t address)
{
    while (*next < blocks->count && blocks->items[*next].address < address)
        ++*next;
    return *next < blocks->count && blocks->items[*next].address == address ? &blocks->items[*next]
                                                                            : NULL;
}

size_t blocks_inherit_ages(block_list *blocks, const block_list *before, uint32_t snapshot,
                           size_t *reused)
{
    size_t next = 0, kept = 0;
    PL_EACH (block, *blocks) {
        const umdh_block *old = seek(before, &next, block->address);
        bool same = old && old->size == block->size && old->trace == block->trace;
        block->born = same ? old->born : snapshot;
        *reused += old && !same;
        kept += same;
    }
    return kept;
}

/* The blocks' positions, oldest first. The caller frees them. */
static uint32_t *order_by_age(const block_list *blocks, uint32_t snapshot)
{
    size_t *place = pl_alloc(snapshot + 2, sizeof *place);
    PL_EACH (block, *blocks)
        place[block->born + 1]++;
    for (uint32_t epoch = 1; epoch <= snapshot; epoch++)
        place[epoch] += place[epoch - 1];
    uint32_t *order = pl_alloc(blocks->count, sizeof *order);
    for (uint32_t i = 0; i < blocks->count; i++)
        order[place[blocks->items[i].born]++] = i;
    free(place);
    return order;
}

void blocks_take_census(const block_list *blocks, uint32_t snapshot, pl_profile *profile)
{
    uint32_t *order = order_by_age(blocks, snapshot);
    pl_cohort *youngest = pl_alloc(profile->stacks.count, sizeof *youngest); /* so far, by trace */
    for (size_t i = 0; i < blocks->count; i++) {
        const umdh_block *block = &blocks->items[order[i]];
        pl_cohort *cohort = &youngest[block->trace];
        if (cohort->blocks && cohort->epoch != block->born)
            PL_PUSH(profile->stacks.items[block->trace].cohorts, *cohort);
        if (!cohort->blocks || cohort->epoch != block->born)
            *cohort = (pl_cohort){ snapshot, block->born, 0, 0 };
        cohort->bytes += (int64_t)block->size;
        cohort->blocks++;
    }
    for (size_t trace = 0; trace < profile->stacks.count; trace++)
        if (youngest[trace].blocks)
            PL_PUSH(profile->stacks.items[trace].cohorts, youngest[trace]);
    profile->snapshots.items[snapshot].has_census = true;
    free(youngest);
    free(order);
}

void blocks_count_shared(const block_list *blocks, const block_list *last, pl_profile *profile)
{
    size_t next = 0;
    PL_EACH (block, *blocks) {
        const umdh_block *later = seek(last, &next, block->address);
        if (later && later->trace == block->trace)
            PL_LAST(profile->stacks.items[block->trace].shared_with_last)++;
    }
}
