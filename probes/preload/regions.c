#include "probes/preload/regions.h"

#include <string.h>

#include "probes/preload/private_pages.h"

#define MAX_REGIONS (1u << 20)

/* Block numbers, highest address first: the kernel maps downwards, so most are added at the end. */
static PER_PROCESS uint32_t *order;
static PER_PROCESS size_t count, capacity;

static uint64_t end_of(const wire_block *block)
{
    return block->address + block->size;
}

/* The position of the first region that starts below the address. */
static size_t first_below(uint64_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (blocks_at(order[middle])->address >= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool grow(void)
{
    size_t larger = capacity ? 4 * capacity : WIRE_PAGE / sizeof *order;
    uint32_t *grown = larger <= MAX_REGIONS ? pages_take(larger * sizeof *grown) : NULL;
    if (!grown)
        return false;
    if (order)
        memcpy(grown, order, count * sizeof *order);
    pages_discard(order, capacity * sizeof *order);
    order = grown;
    capacity = larger;
    return true;
}

static void insert(size_t position, uint32_t block)
{
    if (!block)
        return;
    if (count == capacity && !grow()) {
        blocks_turn_away(blocks_at(block)->heap);
        blocks_remove(block);
        return;
    }
    memmove(&order[position + 1], &order[position], (count++ - position) * sizeof *order);
    order[position] = block;
}

/* Afterwards no region lies on both sides of the address. */
static void cut_at(uint64_t address)
{
    size_t position = first_below(address);
    const wire_block *block = position < count ? blocks_at(order[position]) : NULL;
    if (block && end_of(block) > address)
        insert(position, blocks_split(order[position], address - block->address));
}

void regions_remove(uint64_t address, uint64_t size)
{
    cut_at(address);
    cut_at(address + size);
    size_t from = first_below(address + size), to = first_below(address);
    if (from >= to)
        return;
    for (size_t i = from; i < to; i++)
        blocks_remove(order[i]);
    memmove(&order[from], &order[to], (count - to) * sizeof *order);
    count -= to - from;
}

void regions_add(const block_birth *birth)
{
    regions_remove(birth->address, birth->size);
    insert(first_below(birth->address), blocks_add(birth));
}

void regions_move(uint32_t from, const block_birth *birth)
{
    uint64_t start = birth->address;
    for (uint64_t end = start + birth->size; end > start;) {
        size_t position = first_below(end);
        const wire_block *block = position < count ? blocks_at(order[position]) : NULL;
        if (!block || end_of(block) <= start)
            return;
        block_birth part = *birth;
        part.address = block->address > start ? block->address : start;
        part.size = (end_of(block) < end ? end_of(block) : end) - part.address;
        if (block->heap == from)
            regions_add(&part);
        end = part.address;
    }
}

const wire_block *regions_find(uint64_t address)
{
    size_t position = first_below(address + 1);
    const wire_block *block = position < count ? blocks_at(order[position]) : NULL;
    return block && end_of(block) > address ? block : NULL;
}

uint64_t regions_next_start(uint64_t address)
{
    size_t position = first_below(address);
    return position ? blocks_at(order[position - 1])->address : UINT64_MAX;
}
