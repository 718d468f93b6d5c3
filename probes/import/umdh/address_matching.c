/* The live blocks of one snapshot, and what comparing addresses between snapshots shows. */
#include "probes/import/umdh/umdh.h"

#define DIGIT_BITS 11
#define DIGITS (1u << DIGIT_BITS)

/* A radix sort: with millions of blocks, qsort would take longer than reading the log. */
void blocks_sort(block_list *blocks)
{
    size_t count = blocks->count;
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= blocks->items[i].address ^ blocks->items[0].address;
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
        PL_SWAP(from, to);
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

/* A stack has at most a cohort for each log, so searching them costs less than reading the logs. */
void blocks_take_census(const block_list *blocks, uint32_t snapshot, pl_profile *profile)
{
    PL_EACH (block, *blocks) {
        pl_stack *stack = &profile->stacks.items[block->trace];
        PL_RESERVE(stack->cohorts, stack->cohorts.count + 1);
        pl_cohort *first = stack->cohorts.items, *end = first + stack->cohorts.count, *at = end;
        while (at > first && at[-1].snapshot == snapshot && at[-1].epoch >= block->born)
            at--;
        if (at == end || at->epoch != block->born) {
            memmove(at + 1, at, (end - at) * sizeof *at);
            *at = (pl_cohort){ snapshot, block->born, 0, 0 };
            stack->cohorts.count++;
        }
        at->bytes += (int64_t)block->size;
        at->blocks++;
    }
    profile->snapshots.items[snapshot].has_census = true;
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
