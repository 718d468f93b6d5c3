#include "daemon/snapshots/block_list.h"

#include <string.h>

#include "store/model/series.h"

/* Nearly every program has a great many malloc blocks, and they carry the least. */
enum { MAX_OF_MALLOC = 10000, MAX_OF_OTHERS = 200000 };

static bool is_malloc(const char *heap)
{
    return pl_series_kind_of_heap(heap) == PL_SERIES_MALLOC;
}

/* The most that one stack may list, so that all of its kind together stay within the bound. */
static int64_t fair_share(const heap_usages *usages, const bool *of_malloc, bool kind, int64_t most)
{
    int64_t low = 1, high = most;
    while (low < high) {
        int64_t share = (low + high + 1) / 2, total = 0;
        for (size_t i = 0; i < usages->count; i++)
            if (of_malloc[i] == kind)
                total += usages->items[i].blocks < share ? usages->items[i].blocks : share;
        if (total <= most)
            low = share;
        else
            high = share - 1;
    }
    return low;
}

typedef struct {
    store_blocks list;
    pl_index heaps;
    double time_s;
    int64_t room[2];  /* for other heaps, and for malloc */
    int64_t *allowed; /* by stack */
    size_t stack_count;
} lister;

static void list_block(void *context, const heap_block *block)
{
    lister *l = context;
    if (block->stack >= l->stack_count || !l->allowed[block->stack] ||
        !l->room[is_malloc(block->heap)])
        return;
    l->allowed[block->stack]--;
    l->room[is_malloc(block->heap)]--;
    uint32_t heap = pl_index_add(&l->heaps, block->heap, strlen(block->heap));
    if (heap == l->list.heaps.count)
        pl_strings_add(&l->list.heaps, block->heap);
    double born_s = l->time_s - block->age_s;
    PL_PUSH(l->list.blocks,
            (pl_block){ l->list.heaps.items[heap], block->stack, block->epoch, block->pid,
                        block->address, block->size, block->unfreed_size, block->metadata,
                        block->thread, born_s < 0 ? 0 : born_s });
}

static int oldest_first(const void *a, const void *b)
{
    const pl_block *x = a, *y = b;
    if (x->heap != y->heap)
        return strcmp(x->heap, y->heap);
    if (x->time_s < y->time_s || x->time_s > y->time_s)
        return PL_ORDER(x->time_s, y->time_s);
    return x->epoch != y->epoch ? PL_ORDER(x->epoch, y->epoch) : PL_ORDER(x->address, y->address);
}

store_blocks snapshots_list_blocks(heap_probe *probe, const heap_usages *usages, double time_s)
{
    lister l = { .time_s = time_s,
                 .room = { MAX_OF_OTHERS, MAX_OF_MALLOC },
                 .stack_count = usages->count ? PL_LAST(*usages).stack + 1 : 0 };
    PL_AUTO bool *of_malloc = pl_alloc(usages->count, sizeof *of_malloc);
    for (size_t i = 0; i < usages->count; i++) {
        heap_stack stack;
        heap_probe_stack(probe, usages->items[i].stack, &stack);
        of_malloc[i] = is_malloc(stack.heap);
    }
    int64_t shares[] = { fair_share(usages, of_malloc, false, MAX_OF_OTHERS),
                         fair_share(usages, of_malloc, true, MAX_OF_MALLOC) };
    l.allowed = pl_alloc(l.stack_count, sizeof *l.allowed);
    for (size_t i = 0; i < usages->count; i++)
        l.allowed[usages->items[i].stack] = shares[of_malloc[i]];
    heap_probe_blocks(probe, true, list_block, &l);
    PL_SORT(l.list.blocks, oldest_first);
    free(l.allowed);
    pl_index_clear(&l.heaps);
    return l.list;
}
