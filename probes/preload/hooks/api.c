/* The other end of plateau.h: custom heaps, gauges and cycles. */
#include <stdlib.h>
#include <string.h>

#include "probes/preload/blocks.h"
#include "probes/preload/calls.h"
#include "probes/preload/lock.h"
#include "probes/preload/map.h"
#include "probes/preload/unwind/unwind.h"

#include "probes/include/plateau.h"

typedef struct {
    uint16_t id;
    int64_t budget_bytes;
    char name[WIRE_NAME_SIZE];
} declaration;

/* Names and budgets, which a forked child inherits. */
static declaration declarations[WIRE_MAX_HEAPS];
static size_t declaration_count;

static PER_PROCESS map heap_numbers;                     /* by id plus 1 */
static PER_PROCESS uint64_t gauge_keys[WIRE_MAX_GAUGES]; /* the hashes of their names */

static probe_thread *enter(void)
{
    probe_thread *thread = probe_enter();
    if (thread)
        calls_introduce();
    return thread;
}

static probe_thread *enter_and_lock(void)
{
    probe_thread *thread = enter();
    if (!thread || lock_take())
        return thread;
    probe_leave(thread);
    return NULL;
}

static void unlock_and_leave(probe_thread *thread)
{
    lock_release();
    probe_leave(thread);
}

static declaration *declaration_of(uint16_t id)
{
    for (size_t i = 0; i < declaration_count; i++)
        if (declarations[i].id == id)
            return &declarations[i];
    if (declaration_count == WIRE_MAX_HEAPS)
        return NULL;
    declarations[declaration_count].id = id;
    return &declarations[declaration_count++];
}

static void publish(const declaration *declared, wire_heap *heap)
{
    heap->id = declared->id;
    heap->budget_bytes = declared->budget_bytes;
    memcpy(heap->name, declared->name, sizeof heap->name);
}

/* Returns 0, with the loss flagged, when there are too many. */
static uint32_t heap_number(uint16_t id)
{
    uint32_t number = map_find(&heap_numbers, id + 1);
    if (LIKELY(number))
        return number;
    const declaration *declared = declaration_of(id);
    wire_heap *heap = SEGMENT_NEXT(wire_heap, heaps, WIRE_MAX_HEAPS);
    if (!declared || !heap || !map_make_room(&heap_numbers)) {
        probe_flag(WIRE_LOST_NAMES);
        return 0;
    }
    publish(declared, heap);
    number = probe_header->heaps.count++;
    probe_header->declarations++;
    map_set(&heap_numbers, id + 1, number);
    return number;
}

/* An allocator may report a free after it has released the block, and by then another thread may
 * have been given the address. So a block that is replaced leaves its free to be awaited. */
static void add_block(const block_birth *birth)
{
    uint32_t old = blocks_find(birth->heap, birth->address);
    uint64_t replaced_size = 0;
    if (old) {
        if (blocks_at(old)->unfreed_size == blocks_at(old)->size)
            replaced_size = blocks_at(old)->size;
        blocks_remove(old);
    }
    uint32_t added = blocks_add(birth);
    if (added)
        blocks_at(added)->replaced_size = replaced_size;
}

static void free_block(uint32_t heap, uint64_t address, uint64_t size)
{
    uint32_t number = blocks_find(heap, address);
    wire_block *block = blocks_at(number);
    if (!number) {
        blocks_heap(heap)->unmatched_frees++;
    } else if (block->replaced_size && (!size || size == block->replaced_size)) {
        block->replaced_size = 0;
        blocks_heap(heap)->late_frees++;
    } else if (size && size < block->unfreed_size) {
        blocks_free_part(number, size);
    } else {
        blocks_remove(number);
    }
}

static bool breaks_budget(wire_heap *heap)
{
    if (!heap->budget_bytes || heap->bytes <= heap->budget_bytes || heap->budget_broken)
        return false;
    heap->budget_broken = true;
    return true;
}

static void record_alloc(uint16_t id, const void *address, size_t size, uint64_t metadata)
{
    probe_thread *thread = address ? enter() : NULL;
    if (!thread)
        return;
    block_birth birth = { .stack = unwind_if_wanted(thread, CALL_SITE),
                          .address = (uintptr_t)address,
                          .size = size,
                          .metadata = metadata };
    bool over_budget = false;
    if (lock_take()) {
        if ((birth.heap = heap_number(id))) {
            add_block(&birth);
            over_budget = breaks_budget(blocks_heap(birth.heap));
        }
        lock_release();
    }
    if (over_budget)
        calls_make(WIRE_CALL_BUDGET_BROKEN, birth.heap, NULL);
    probe_leave(thread);
    if (over_budget && probe_header->abort_over_budget)
        abort();
}

static void record_free(uint16_t id, const void *address, size_t size, uint64_t metadata)
{
    (void)metadata;
    probe_thread *thread = address ? enter_and_lock() : NULL;
    if (!thread)
        return;
    uint32_t heap = heap_number(id);
    if (heap)
        free_block(heap, (uintptr_t)address, size);
    unlock_and_leave(thread);
}

static void heap_name(uint16_t id, const char *name)
{
    probe_thread *thread = name ? enter_and_lock() : NULL;
    if (!thread)
        return;
    declaration *declared = declaration_of(id);
    if (declared && strncmp(declared->name, name, sizeof declared->name - 1) != 0) {
        strncpy(declared->name, name, sizeof declared->name - 1);
        uint32_t heap = heap_number(id);
        if (heap)
            publish(declared, blocks_heap(heap));
        probe_header->declarations++;
    }
    unlock_and_leave(thread);
}

static void heap_budget(uint16_t id, size_t bytes)
{
    probe_thread *thread = enter_and_lock();
    if (!thread)
        return;
    int64_t budget_bytes = bytes > INT64_MAX ? 0 : bytes;
    uint32_t heap = heap_number(id);
    bool changed = heap && blocks_heap(heap)->budget_bytes != budget_bytes;
    if (changed) {
        declaration_of(id)->budget_bytes = blocks_heap(heap)->budget_bytes = budget_bytes;
        blocks_heap(heap)->budget_broken = false;
        probe_header->declarations++;
    }
    lock_release();
    if (changed)
        calls_make(WIRE_CALL_NOTIFY, 0, NULL);
    probe_leave(thread);
}

static void heap_reset(uint16_t id)
{
    probe_thread *thread = enter_and_lock();
    if (!thread)
        return;
    uint32_t heap = heap_number(id);
    while (heap && blocks_heap(heap)->newest_block)
        blocks_remove(blocks_heap(heap)->newest_block);
    unlock_and_leave(thread);
}

static bool update_gauge(uint64_t key, int64_t value)
{
    for (uint32_t i = 0; probe_header && i < probe_header->gauges.count; i++)
        if (gauge_keys[i] == key) {
            SEGMENT_ITEM(wire_gauge, gauges, i)->value = value;
            return true;
        }
    return false;
}

static void add_gauge(uint64_t key, const char *name, size_t length, int64_t value)
{
    wire_gauge *added = SEGMENT_NEXT(wire_gauge, gauges, WIRE_MAX_GAUGES);
    if (!added) {
        probe_flag(WIRE_LOST_NAMES);
        return;
    }
    memcpy(added->name, name, length);
    added->value = value;
    gauge_keys[probe_header->gauges.count] = key;
    probe_header->gauges.count++;
}

/* One that exists needs no lock, so a signal handler can set it. */
static void gauge(const char *name, int64_t value)
{
    size_t length = name ? strnlen(name, WIRE_NAME_SIZE - 1) : 0;
    uint64_t key = 0;
    for (size_t i = 0; i < length; i++)
        key = map_mix(key, (unsigned char)name[i]);
    key |= 1;
    probe_thread *thread = length && !update_gauge(key, value) ? enter_and_lock() : NULL;
    if (!thread)
        return;
    if (!update_gauge(key, value))
        add_gauge(key, name, length, value);
    unlock_and_leave(thread);
}

static void cycle(const char *level)
{
    probe_thread *thread = probe_enter();
    if (!thread)
        return;
    probe_leave(thread); /* first, so that a signal handler may leave the wait for good */
    calls_make(WIRE_CALL_CYCLE, 0, level);
}

EXPORTED const struct plateau_calls *plateau_calls_1(void)
{
    static const struct plateau_calls calls = {
        record_alloc, record_free, heap_name, heap_budget, heap_reset, gauge, cycle,
    };
    return &calls;
}
