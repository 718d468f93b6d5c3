/* A forked child's probe knows only the blocks that the child made, and those are often held by
 * blocks that it inherited. glibc's headers show where those are: each chunk begins with its size,
 * whose lowest bit says that the chunk before it is in use. */
#include "probes/holders/linux/marker/process_image.h"

enum { HEADER_BYTES = 16, SMALLEST_CHUNK = 32, PREVIOUS_IN_USE = 1, FLAGS = 7 };

static uint64_t size_field(const image *copy, uint64_t chunk)
{
    return image_word_at(copy, chunk + IMAGE_WORD);
}

uint64_t inherited_add_blocks(image *copy, const area *heap)
{
    size_t known = image_block_from(copy, heap->start), known_count = copy->blocks.count;
    uint64_t chunk = heap->start;
    while (chunk < heap->end && !size_field(copy, chunk)) /* the break need not begin a page */
        chunk += HEADER_BYTES;
    for (uint64_t size; chunk < heap->end; chunk += size) {
        size = size_field(copy, chunk) & ~(uint64_t)FLAGS;
        if (size < SMALLEST_CHUNK || size % HEADER_BYTES || size > heap->end - chunk)
            break;
        uint64_t address = chunk + HEADER_BYTES, usable = size - IMAGE_WORD;
        while (known < known_count && copy->blocks.items[known].address < address)
            known++;
        if (!(size_field(copy, chunk + size) & PREVIOUS_IN_USE) ||
            (known < known_count && copy->blocks.items[known].address < address + usable))
            continue;
        if (usable >= WIRE_SIZE_IN_PAGES)
            break;
        PL_PUSH(copy->blocks, (image_block){ address, usable });
    }
    image_sort_blocks(copy);
    return chunk;
}
