#include "probes/holders/marker/image.h"

const image_run *image_run_from(const image *copy, uint64_t address)
{
    size_t low = 0, high = copy->runs.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (copy->runs.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return copy->runs.items + low;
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
    size_t low = 0, high = copy->blocks.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const image_block *block = &copy->blocks.items[middle];
        if (block->address + block_size(block) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int by_address(const void *a, const void *b)
{
    return PL_ORDER(((const image_block *)a)->address, ((const image_block *)b)->address);
}

void image_sort_blocks(image *copy)
{
    PL_SORT(copy->blocks, by_address);
}
