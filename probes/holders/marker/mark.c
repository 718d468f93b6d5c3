#include "probes/holders/marker/mark.h"

#include "probes/holders/marker/block_index.h"

/* Headers and base classes put a real pointer this far in. Any stale address is likely to fall
 * deeper into some large block. */
#define NEAR_BYTES 128
#define ADDRESS_MASK ((1ull << 48) - 1) /* tags and NaN boxes use the bits above */

/* Edges are followed in this order. A stack keeps old values, and a mapping may be an allocator's
 * free space. */
typedef enum { NEAR, NEAR_ON_STACK, NEAR_IN_MAPPING, DEEP, WEAK, RANKS, VISITING, DONE } rank;

typedef struct {
    PL_LIST(uint32_t) blocks;
    size_t taken;
} queue;

/* What is being scanned: a block or a root. */
typedef struct {
    uint32_t block, root;
    rank least;
    bool is_slack; /* past the size that was asked for, where nothing was cleared */
} source;

/* Most of a mark's time goes in waiting for memory, so words are looked up in batches, and blocks
 * are fetched ahead of their turn. */
enum { BATCH_WORDS = BLOCK_INDEX_BATCH, BLOCKS_AHEAD = 8 };

typedef struct {
    source from;
    uint64_t address;
} found_word;

typedef struct {
    const image *copy;
    block_index index;
    marking marks;
    size_t ordered;
    uint8_t *ranks; /* by block: of its best edge so far, RANKS for none, or beyond */
    queue queues[RANKS];
    uint32_t head; /* the lost block whose descendants are being found, or PL_NONE */
    found_word batch[BATCH_WORDS];
    uint64_t values[BATCH_WORDS];
    size_t batched;
} marker;

static const rank ROOT_RANKS[] = {
    [ROOT_STACK] = NEAR_ON_STACK,
    [ROOT_REGISTERS] = NEAR_ON_STACK,
    [ROOT_MAPPING] = NEAR_IN_MAPPING,
    [ROOT_KERNEL] = NEAR_IN_MAPPING,
};

/* RANKS if it is no pointer to the block. */
static rank rank_of(const marker *m, const source *from, const image_block *to, uint64_t value)
{
    uint64_t depth = value - to->address, size = block_size(to);
    if (!depth)
        return from->least;
    bool maybe_header = m->copy->shares_last_word && value % 16 == 0 && depth + IMAGE_WORD >= size;
    if (maybe_header && from->block == PL_NONE &&
        m->copy->roots.items[from->root].kind == ROOT_ALLOCATOR)
        return RANKS;
    if (maybe_header || depth == size)
        return WEAK;
    return PL_MAX(from->least, depth <= NEAR_BYTES ? NEAR : DEEP);
}

static void note_way_back(marker *m, const source *from, uint64_t address)
{
    mark_origin *origin = &PL_LAST(m->marks.origins);
    if (origin->closer == PL_NONE)
        *origin = (mark_origin){ PL_NONE, from->block, address };
}

static void offer(marker *m, const source *from, uint64_t address, uint64_t value, uint32_t to)
{
    bool only_near = from->is_slack || address % IMAGE_WORD;
    if (to == PL_NONE || to == from->block || (m->ranks[to] == DONE && to != m->head))
        return;
    const image_block *block = &m->copy->blocks.items[to];
    rank found = rank_of(m, from, block, value);
    if (to == m->head && found < WEAK)
        note_way_back(m, from, address);
    if (to == m->head || found >= m->ranks[to] ||
        (only_near && value > block->address + NEAR_BYTES))
        return;
    m->ranks[to] = (uint8_t)found;
    PL_PUSH(m->queues[found].blocks, to);
    if (from->block != PL_NONE) {
        uint64_t offset = address - m->copy->blocks.items[from->block].address;
        m->marks.edges[to] = (mark_edge){ from->block, (uint32_t)offset };
        return;
    }
    m->marks.edges[to] = (mark_edge){ MARK_ORIGIN + (uint32_t)m->marks.origins.count, 0 };
    PL_PUSH(m->marks.origins, (mark_origin){ from->root, PL_NONE, address });
}

static void offer_batch(marker *m)
{
    uint32_t blocks[BATCH_WORDS];
    block_index_find_all(&m->index, m->values, m->batched, blocks);
    for (size_t i = 0; i < m->batched; i++)
        if (blocks[i] != PL_NONE)
            __builtin_prefetch(&m->ranks[blocks[i]]);
    for (size_t i = 0; i < m->batched; i++)
        offer(m, &m->batch[i].from, m->batch[i].address, m->values[i], blocks[i]);
    m->batched = 0;
}

/* A weak scan takes what the first did not: tagged and packed pointers, and those in slack. */
static void scan(marker *m, const source *from, uint64_t start, uint64_t end)
{
    bool weak = from->least == WEAK;
    const uint64_t step = weak ? 1 : IMAGE_WORD, mask = weak ? ADDRESS_MASK : UINT64_MAX;
    const block_index index = m->index;
    const image_run *last = m->copy->runs.items + m->copy->runs.count;
    for (const image_run *run = image_run_from(m->copy, start); run < last && run->start < end;
         run++) {
        uint64_t at = (PL_MAX(start, run->start) + step - 1) / step * step;
        for (uint64_t stop = PL_MIN(end, run->end); at + IMAGE_WORD <= stop; at += step) {
            uint64_t value;
            memcpy(&value, run->bytes + (at - run->start), sizeof value);
            if (!block_index_covers(&index, value & mask) ||
                (weak && !from->is_slack && at % IMAGE_WORD == 0 && value <= mask))
                continue;
            m->batch[m->batched] = (found_word){ *from, at };
            m->values[m->batched] = value & mask;
            if (++m->batched == BATCH_WORDS)
                offer_batch(m);
        }
    }
}

static void scan_block(marker *m, uint32_t number, rank least)
{
    const image_block *block = &m->copy->blocks.items[number];
    uint64_t size = block_size(block), end = block->address + size;
    scan(m, &(source){ number, PL_NONE, least, false }, block->address, end);
    if (least == WEAK && m->copy->shares_last_word) /* malloc_usable_size offers the rest */
        scan(m, &(source){ number, PL_NONE, least, true }, end / IMAGE_WORD * IMAGE_WORD,
             block->address + PL_MAX(24, (size + 23) / 16 * 16 - IMAGE_WORD));
}

static void scan_roots(marker *m, bool weak)
{
    const image *copy = m->copy;
    for (uint32_t i = 0; i < copy->roots.count; i++) {
        const image_root *root = &copy->roots.items[i];
        const source from = { PL_NONE, i, weak ? WEAK : ROOT_RANKS[root->kind], false };
        uint64_t at = root->start;
        for (const image_block *block = copy->blocks.items + image_block_from(copy, at);
             block < copy->blocks.items + copy->blocks.count && block->address < root->end;
             block++) {
            scan(m, &from, at, block->address);
            at = block->address + block_size(block);
        }
        scan(m, &from, at, root->end);
    }
}

/* Inlined, since GCC drops a call that only prefetches. */
static inline __attribute__((always_inline)) void fetch_ahead(const marker *m, const queue *q)
{
    if (q->taken + 2 * (size_t)BLOCKS_AHEAD >= q->blocks.count)
        return;
    const uint32_t *ahead = q->blocks.items + q->taken + BLOCKS_AHEAD;
    __builtin_prefetch(&m->copy->blocks.items[ahead[BLOCKS_AHEAD]]);
    __builtin_prefetch(&m->ranks[ahead[BLOCKS_AHEAD]]);
    uint64_t address = m->copy->blocks.items[*ahead].address;
    const image_run *run = image_run_from(m->copy, address);
    if (run < m->copy->runs.items + m->copy->runs.count && run->start <= address)
        __builtin_prefetch(run->bytes + (address - run->start));
}

static void follow_edges(marker *m)
{
    for (queue *q = m->queues; q < m->queues + RANKS;) {
        if (q->taken == q->blocks.count && m->batched) /* only the first queue comes before those */
            offer_batch(m);
        if (q->taken == q->blocks.count) {
            q->taken = q->blocks.count = 0;
            q++;
            continue;
        }
        fetch_ahead(m, q);
        uint32_t block = q->blocks.items[q->taken++];
        if (m->ranks[block] == DONE)
            continue;
        m->ranks[block] = DONE;
        m->marks.order[m->ordered++] = block;
        scan_block(m, block, NEAR);
        q = m->queues;
    }
}

static void mark_reachable(marker *m)
{
    size_t count = m->copy->blocks.count;
    scan_roots(m, false);
    follow_edges(m);
    if (m->ordered < count)
        scan_roots(m, true);
    follow_edges(m);
    size_t scanned = m->ordered;
    for (uint32_t block = 0; block < count && m->ordered < count; block++) /* by address: faster */
        if (m->ranks[block] == DONE)
            scan_block(m, block, WEAK);
    follow_edges(m);
    for (; scanned < m->ordered && m->ordered < count; scanned++) {
        scan_block(m, m->marks.order[scanned], WEAK);
        follow_edges(m);
    }
    m->marks.reached = m->ordered;
}

typedef struct {
    uint32_t block, words; /* that have been looked at */
} visit;

/* The next lost block that this one points to and that has not been visited, or PL_NONE. */
static uint32_t next_unvisited(const marker *m, visit *v)
{
    const image_block *block = &m->copy->blocks.items[v->block];
    const image_run *last = m->copy->runs.items + m->copy->runs.count;
    uint64_t at = block->address + (uint64_t)v->words * IMAGE_WORD;
    uint64_t end = block->address + PL_MIN(block_size(block), (uint64_t)UINT32_MAX);
    for (const image_run *run = image_run_from(m->copy, at); run < last && run->start < end; run++)
        for (at = PL_MAX(at, run->start); at + IMAGE_WORD <= PL_MIN(end, run->end);) {
            uint64_t value;
            memcpy(&value, run->bytes + (at - run->start), sizeof value);
            at += IMAGE_WORD;
            uint32_t to =
                block_index_covers(&m->index, value) ? block_index_find(&m->index, value) : PL_NONE;
            if (to != PL_NONE && m->ranks[to] == RANKS) {
                v->words = (uint32_t)((at - block->address) / IMAGE_WORD);
                return to;
            }
        }
    return PL_NONE;
}

/* In the order that a depth-first search leaves them. Taken from the end, the first block of each
 * structure is then one that nothing outside its own cycle points to, as in Kosaraju's method. */
static uint32_t *lost_by_finish(marker *m, size_t count)
{
    uint32_t *finished = pl_resize(NULL, count + 1, sizeof *finished), *next = finished;
    PL_AUTO PL_LIST(visit) path = { 0 };
    for (uint32_t first = 0; first < m->copy->blocks.count; first++)
        for (uint32_t block = m->ranks[first] == RANKS ? first : PL_NONE;
             block != PL_NONE || path.count;
             block = path.count ? next_unvisited(m, &PL_LAST(path)) : PL_NONE) {
            if (block == PL_NONE) {
                *next++ = path.items[--path.count].block;
                continue;
            }
            m->ranks[block] = VISITING;
            PL_PUSH(path, (visit){ block, 0 });
        }
    for (size_t i = 0; i < count; i++)
        m->ranks[finished[i]] = RANKS;
    return finished;
}

static void mark_lost(marker *m)
{
    size_t count = m->copy->blocks.count - m->ordered;
    PL_AUTO uint32_t *finished = lost_by_finish(m, count);
    while (count--) {
        m->head = finished[count];
        if (m->ranks[m->head] == DONE)
            continue;
        m->marks.edges[m->head] = (mark_edge){ MARK_ORIGIN + (uint32_t)m->marks.origins.count, 0 };
        PL_PUSH(m->marks.origins, (mark_origin){ PL_NONE, PL_NONE, 0 });
        PL_PUSH(m->queues[NEAR].blocks, m->head);
        follow_edges(m);
    }
}

marking mark_image(const image *copy)
{
    size_t count = copy->blocks.count + 1;
    marker m = { .copy = copy, .index = block_index_build(copy), .head = PL_NONE };
    m.marks.edges = pl_resize(NULL, count, sizeof *m.marks.edges);
    m.marks.order = pl_resize(NULL, count, sizeof *m.marks.order);
    m.ranks = memset(pl_resize(NULL, count, 1), RANKS, count);
    mark_reachable(&m);
    mark_lost(&m);
    for (size_t i = 0; i < RANKS; i++)
        PL_CLEAR(m.queues[i].blocks);
    free(m.ranks);
    block_index_clear(&m.index);
    return m.marks;
}

uint64_t mark_edge_address(const marking *marks, const image *copy, uint32_t block)
{
    mark_edge edge = marks->edges[block];
    return edge.from >= MARK_ORIGIN ? marks->origins.items[edge.from - MARK_ORIGIN].address
                                    : copy->blocks.items[edge.from].address + edge.offset;
}

bool mark_is_lone_stack_word(const image *copy, uint32_t block)
{
    const image_block *to = &copy->blocks.items[block];
    const image_run *last = copy->runs.items + copy->runs.count;
    size_t words = 0;
    PL_EACH (root, copy->roots) {
        if (ROOT_RANKS[root->kind] != NEAR_ON_STACK)
            continue;
        for (const image_run *run = image_run_from(copy, root->start);
             run < last && run->start < root->end; run++)
            for (uint64_t at = PL_MAX(root->start, run->start), value;
                 at + IMAGE_WORD <= PL_MIN(root->end, run->end); at += IMAGE_WORD) {
                memcpy(&value, run->bytes + (at - run->start), sizeof value);
                words += value - to->address <= block_size(to);
            }
    }
    return words < 2;
}
