#include "probes/preload/blocks.h"

#include "probes/preload/map.h"
#include "probes/preload/private_pages.h"

#define FIRST_BUCKETS (WIRE_PAGE / sizeof(uint32_t))

static PER_PROCESS uint32_t *buckets; /* each the first of a chain through same_bucket */
static PER_PROCESS size_t bucket_count;
static PER_PROCESS uint32_t spare_blocks; /* a chain through `older` */
static PER_PROCESS map account_numbers;   /* each plus 1, by kind, heap and stack */

bool blocks_start(void)
{
    if (!SEGMENT_NEXT(wire_heap, heaps, WIRE_MAX_HEAPS) ||
        !SEGMENT_NEXT(wire_block, blocks, UINT32_MAX))
        return false;
    probe_header->heaps.count = WIRE_FIRST_CUSTOM_HEAP;
    probe_header->blocks.count = 1;
    return true;
}

static uint32_t *bucket_of(uint32_t heap, uint64_t address)
{
    return &buckets[map_mix((uint64_t)heap << 48, address) & (bucket_count - 1)];
}

static void put_in_bucket(uint32_t number)
{
    wire_block *block = blocks_at(number);
    uint32_t *bucket = bucket_of(block->heap, block->address);
    block->same_bucket = *bucket;
    *bucket = number;
}

static bool grow_buckets(void)
{
    size_t count = buckets ? 4 * bucket_count : FIRST_BUCKETS;
    uint32_t *grown = pages_take(count * sizeof *grown);
    if (!grown)
        return false;
    pages_discard(buckets, bucket_count * sizeof *buckets);
    buckets = grown;
    bucket_count = count;
    for (uint32_t number = 1; number < probe_header->blocks.count; number++)
        if (blocks_at(number)->live)
            put_in_bucket(number);
    return true;
}

static bool find_account(const block_birth *birth, uint32_t *account)
{
    uint64_t key = (uint64_t)birth->kind << 48 | (uint64_t)birth->heap << 32 | birth->stack;
    uint64_t found = map_find(&account_numbers, key);
    if (!found) {
        wire_account *added = SEGMENT_NEXT(wire_account, accounts, UINT32_MAX);
        if (!added || !map_make_room(&account_numbers))
            return false;
        *added = (wire_account){ .heap = birth->heap, .kind = birth->kind, .stack = birth->stack };
        found = ++probe_header->accounts.count;
        map_set(&account_numbers, key, found);
    }
    *account = found - 1;
    return true;
}

static void count(const wire_block *block, int64_t bytes, int64_t blocks)
{
    wire_counter *held = &SEGMENT_ITEM(wire_account, accounts, block->account)->held;
    held->bytes += bytes;
    held->blocks += blocks;
    wire_heap *heap = blocks_heap(block->heap);
    heap->bytes += bytes;
    heap->blocks += blocks;
    if (heap->bytes > heap->peak_bytes)
        heap->peak_bytes = heap->bytes;
}

uint32_t blocks_turn_away(uint32_t heap)
{
    blocks_heap(heap)->full = true;
    probe_flag(WIRE_LOST_BLOCKS);
    return 0;
}

static uint32_t unused_block(uint32_t heap)
{
    uint32_t number = spare_blocks;
    if (number) {
        spare_blocks = blocks_at(number)->older;
        return number;
    }
    if ((probe_header->blocks.count < bucket_count || grow_buckets()) &&
        SEGMENT_NEXT(wire_block, blocks, UINT32_MAX))
        return probe_header->blocks.count++;
    return blocks_turn_away(heap);
}

static void enter_block(uint32_t number, const wire_block *contents)
{
    wire_block *block = blocks_at(number);
    wire_heap *heap = blocks_heap(contents->heap);
    *block = *contents;
    block->newer = 0;
    block->older = heap->newest_block;
    if (block->older)
        blocks_at(block->older)->newer = number;
    heap->newest_block = number;
    put_in_bucket(number);
    count(block, block->unfreed_size, 1);
}

uint32_t blocks_add(const block_birth *birth)
{
    wire_block block = {
        .address = birth->address,
        .size = birth->size,
        .unfreed_size = birth->size,
        .metadata = birth->metadata,
        .born_ns = probe_now_ns(),
        .stamp = probe_header->stamp,
        .thread = probe_self ? probe_self->id : 0,
        .heap = birth->heap,
        .live = true,
    };
    if (!find_account(birth, &block.account))
        return blocks_turn_away(birth->heap);
    uint32_t number = unused_block(birth->heap);
    if (number) {
        enter_block(number, &block);
        blocks_heap(birth->heap)->allocations++;
    }
    return number;
}

uint32_t blocks_split(uint32_t number, uint64_t kept)
{
    wire_block *block = blocks_at(number), rest = *block;
    rest.address += kept;
    rest.size = rest.unfreed_size = block->size - kept;
    block->size = block->unfreed_size = kept;
    count(block, -(int64_t)rest.size, 0);
    uint32_t rest_number = unused_block(rest.heap);
    if (rest_number)
        enter_block(rest_number, &rest);
    return rest_number;
}

uint32_t blocks_find(uint32_t heap, uint64_t address)
{
    for (uint32_t number = buckets ? *bucket_of(heap, address) : 0; number;) {
        const wire_block *block = blocks_at(number);
        if (block->address == address && block->heap == heap)
            return number;
        number = block->same_bucket;
    }
    return 0;
}

void blocks_free_part(uint32_t number, uint64_t bytes)
{
    wire_block *block = blocks_at(number);
    block->unfreed_size -= bytes;
    count(block, -(int64_t)bytes, 0);
}

void blocks_resize(uint32_t number, uint64_t size)
{
    wire_block *block = blocks_at(number);
    count(block, (int64_t)(size - block->unfreed_size), 0);
    block->size = block->unfreed_size = size;
}

void blocks_remove_at(uint32_t heap, uint64_t address)
{
    uint32_t number = blocks_find(heap, address);
    if (number)
        blocks_remove(number);
}

void blocks_remove_if(uint32_t heap, block_test *chosen, const void *context)
{
    for (uint32_t number = blocks_heap(heap)->newest_block, older; number; number = older) {
        older = blocks_at(number)->older;
        if (chosen(blocks_at(number), context))
            blocks_remove(number);
    }
}

void blocks_remove(uint32_t number)
{
    wire_block *block = blocks_at(number);
    wire_heap *heap = blocks_heap(block->heap);
    block->live = false;
    count(block, -(int64_t)block->unfreed_size, -1);
    heap->frees++;

    uint32_t *link = bucket_of(block->heap, block->address);
    while (*link != number)
        link = &blocks_at(*link)->same_bucket;
    *link = block->same_bucket;
    *(block->newer ? &blocks_at(block->newer)->older : &heap->newest_block) = block->older;
    if (block->older)
        blocks_at(block->older)->newer = block->newer;
    block->older = spare_blocks;
    spare_blocks = number;
}
