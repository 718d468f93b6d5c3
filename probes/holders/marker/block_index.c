#include "probes/holders/marker/block_index.h"

#define SPAN_GAP_BYTES (1u << 20)

static uint64_t end_of(const image_block *block)
{
    return block->address + block_size(block);
}

static block_span span_of(const image_block *blocks, size_t first, size_t end)
{
    block_span span = { blocks[first].address, end_of(&blocks[end - 1]), 0, NULL };
    while ((span.end - span.start) >> span.shift > end - first)
        span.shift++;
    size_t buckets = ((span.end - span.start) >> span.shift) + 2;
    span.last_before = pl_resize(NULL, buckets, sizeof *span.last_before);
    for (size_t bucket = 0, block = first; bucket < buckets; bucket++) {
        while (block + 1 < end && blocks[block + 1].address <= span.start + (bucket << span.shift))
            block++;
        span.last_before[bucket] = (uint32_t)block;
    }
    return span;
}

block_index block_index_build(const image *copy)
{
    const image_block *blocks = copy->blocks.items;
    block_index index = { .blocks = blocks, .count = copy->blocks.count };
    for (size_t first = 0, end = 1; first < index.count; first = end++) {
        while (end < index.count && blocks[end].address < end_of(&blocks[end - 1]) + SPAN_GAP_BYTES)
            end++;
        PL_PUSH(index.spans, span_of(blocks, first, end));
    }
    if (index.count) {
        index.lowest = blocks->address;
        index.width = PL_LAST(index.spans).end - index.lowest;
    }
    return index;
}

void block_index_clear(block_index *index)
{
    PL_EACH (span, index->spans)
        free(span->last_before);
    PL_CLEAR(index->spans);
}

static const uint32_t *bucket_of(const block_index *index, uint64_t address) /* or NULL */
{
    const block_span *span = index->spans.items;
    for (size_t count = index->spans.count; count > 1; count -= count / 2)
        span += span[count / 2].start <= address ? count / 2 : 0;
    if (!span || address < span->start || address > span->end)
        return NULL;
    return &span->last_before[(address - span->start) >> span->shift];
}

static uint32_t find_in(const block_index *index, const uint32_t *bucket, uint64_t address)
{
    if (!bucket)
        return PL_NONE;
    const image_block *block = index->blocks + bucket[0];
    for (size_t count = bucket[1] - bucket[0] + 1; count > 1; count -= count / 2)
        block += block[count / 2].address <= address ? count / 2 : 0;
    return address <= end_of(block) ? (uint32_t)(block - index->blocks) : PL_NONE;
}

uint32_t block_index_find(const block_index *index, uint64_t address)
{
    return find_in(index, bucket_of(index, address), address);
}

void block_index_find_all(const block_index *index, const uint64_t *addresses, size_t count,
                          uint32_t *blocks)
{
    const uint32_t *buckets[BLOCK_INDEX_BATCH];
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(buckets[i] = bucket_of(index, addresses[i]));
    for (size_t i = 0; i < count; i++)
        if (buckets[i])
            __builtin_prefetch(index->blocks + *buckets[i]);
    for (size_t i = 0; i < count; i++)
        blocks[i] = find_in(index, buckets[i], addresses[i]);
}
