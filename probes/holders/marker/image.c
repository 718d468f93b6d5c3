#include "probes/holders/marker/image.h"

#define BEYOND_MEMORY (1ull << 62) /* where words that are not in memory are given a place */

const image_run *image_run_from(const image *copy, uint64_t address)
{
    return copy->runs.items + PL_PARTITION_POINT(run, copy->runs, run->end <= address);
}

uint64_t image_word_at(const image *copy, uint64_t address)
{
    const image_run *run = image_run_from(copy, address);
    uint64_t word = 0;
    if (run < copy->runs.items + copy->runs.count && run->start <= address &&
        run->end - address >= sizeof word)
        memcpy(&word, run->bytes + (address - run->start), sizeof word);
    return word;
}

size_t image_block_from(const image *copy, uint64_t address)
{
    return PL_PARTITION_POINT(block, copy->blocks, block->address + block_size(block) <= address);
}

static int by_address(const void *a, const void *b)
{
    return PL_ORDER(((const image_block *)a)->address, ((const image_block *)b)->address);
}

void image_sort_blocks(image *copy)
{
    PL_SORT(copy->blocks, by_address);
}

uint64_t image_bytes(const image *copy)
{
    uint64_t bytes = 0;
    PL_EACH (run, copy->runs)
        bytes += run->end - run->start;
    return bytes;
}

void image_add_root(image *copy, root_kind kind, uint64_t start, uint64_t end, size_t thread)
{
    if (start < end)
        PL_PUSH(copy->roots, (image_root){ kind, start, end, (uint32_t)thread });
}

void image_add_words(image *copy, root_kind kind, const uint64_t *words, size_t count,
                     size_t thread)
{
    uint64_t start = PL_MAX(BEYOND_MEMORY, copy->runs.count ? PL_LAST(copy->runs).end : 0);
    if (count)
        PL_PUSH(copy->runs, (image_run){ start, start + count * IMAGE_WORD, (const char *)words });
    image_add_root(copy, kind, start, start + count * IMAGE_WORD, thread);
}
