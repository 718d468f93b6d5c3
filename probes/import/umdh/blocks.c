#include "probes/import/umdh/blocks.h"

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

size_t blocks_inherit_ages(block_list *blocks, const block_list *before, uint32_t snapshot)
{
    size_t next = 0, reused = 0;
    PL_EACH (block, *blocks) {
        const umdh_block *old = seek(before, &next, block->address);
        bool same = old && old->size == block->size && old->trace == block->trace;
        block->born = same ? old->born : snapshot;
        reused += old && !same;
    }
    return reused;
}

typedef struct {
    uint32_t trace;
    pl_cohort cohort;
} trace_cohort;

static int by_epoch(const void *a, const void *b)
{
    return PL_ORDER(((const trace_cohort *)a)->cohort.epoch,
                    ((const trace_cohort *)b)->cohort.epoch);
}

void blocks_take_census(const block_list *blocks, uint32_t snapshot, pl_profile *profile)
{
    pl_index keys = { 0 };
    PL_LIST(trace_cohort) cohorts = { 0 };
    PL_EACH (block, *blocks) {
        uint32_t key[] = { block->trace, block->born },
                 place = pl_index_add(&keys, key, sizeof key);
        if (place >= cohorts.count)
            PL_PUSH(cohorts, (trace_cohort){ block->trace, { snapshot, block->born, 0, 0 } });
        cohorts.items[place].cohort.bytes += (int64_t)block->size;
        cohorts.items[place].cohort.blocks++;
    }
    PL_SORT(cohorts, by_epoch);
    PL_EACH (c, cohorts)
        PL_PUSH(profile->stacks.items[c->trace].cohorts, c->cohort);
    profile->snapshots.items[snapshot].has_census = true;
    free(cohorts.items);
    pl_index_clear(&keys);
}

void blocks_count_shared(const block_list *blocks, const block_list *last, int64_t *by_trace)
{
    size_t next = 0;
    PL_EACH (block, *blocks) {
        const umdh_block *later = seek(last, &next, block->address);
        by_trace[block->trace] += later && later->trace == block->trace;
    }
}
