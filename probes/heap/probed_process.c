#include "probes/heap/probed_process.h"

#include <string.h>

#define STAY_LOADED_BYTES (256 << 10)
#define BLOCKS_BETWEEN_UNLOADS 32768
#define MAX_BATCHES (1 << 20) /* 2 TiB of heap; ends a chain that has been damaged into a loop */

probed_process *probed_attach(const heap_segment *segment)
{
    heap_segment mapped = *segment;
    wire_header *header = segment->size > sizeof *header ? transport_map(&mapped) : NULL;
    if (header && header->magic == WIRE_MAGIC && header->version == WIRE_VERSION)
        return pl_copy(&(probed_process){ .segment = mapped, .header = header },
                       sizeof(probed_process));
    if (header)
        transport_unmap(&mapped, header);
    return NULL;
}

void probed_detach(probed_process *process)
{
    transport_unmap(&process->segment, process->header);
    free(process->budgets_reported.items);
    free(process->heaps.items);
    free(process->gauges.items);
    free(process->modules.items);
    free(process->locations.items);
    free(process->malloc_stacks.items);
    free(process->account_stacks.items);
    free(process->owners.items);
    for (size_t i = 0; i < PL_COUNT(process->checkpoints); i++)
        free(process->checkpoints[i].items);
    free(process);
}

void probed_unload(const probed_process *process)
{
    if (process->header->shared_bytes > STAY_LOADED_BYTES)
        transport_unload(process->header, process->segment.size);
}

void probed_answer(const probed_process *process, uint32_t call)
{
    if ((int32_t)(call - process->header->answered) <= 0)
        return;
    process->header->answered = call;
    transport_wake(process->header);
}

bool probed_has_stacks(const probed_process *process)
{
    return process->header->flags & WIRE_WITH_STACKS;
}

uint32_t probed_epoch(const probed_process *process, uint32_t stamp)
{
    return stamp > process->stamp_base ? (stamp - process->stamp_base - 1) % HEAP_PROBE_EPOCHS
                                       : process->first_epoch;
}

const void *probed_bytes(const probed_process *process, uint64_t offset, size_t size)
{
    uint64_t end = offset + size; /* reading what the probe has not opened would fill it */
    bool inside = offset && end <= process->segment.size && end <= process->header->shared_bytes;
    return inside ? (const char *)process->header + offset : NULL;
}

const void *probed_item(const probed_process *process, const wire_table *table, size_t size,
                        uint32_t index)
{
    uint32_t chunk = wire_chunk_of(index);
    if (index >= table->count || chunk >= WIRE_CHUNKS)
        return NULL;
    uint64_t start = table->chunks[chunk];
    if (!start || start % 8)
        return NULL;
    return probed_bytes(process, start + (index - wire_chunk_start(chunk)) * size, size);
}

static const wire_thread *thread_at(const probed_process *process, uint32_t index, size_t size)
{
    const wire_offset *entry = PROBED_ITEM(wire_offset, process, threads, index);
    return entry && index < WIRE_MAX_THREADS ? probed_bytes(process, *entry & -8u, size) : NULL;
}

wire_totals probed_totals(const probed_process *process, uint32_t heap)
{
    uint64_t bytes = 0, allocations = 0, frees = 0;
    const wire_thread *thread;
    for (uint32_t i = 0; (thread = thread_at(process, i, offsetof(wire_thread, counter_pages)));
         i++) {
        wire_totals own = { thread->bytes, thread->allocations, thread->frees };
        const wire_totals *totals =
            heap
                ? probed_bytes(process, (thread->heap_totals & -8u) + heap * sizeof own, sizeof own)
                : &own;
        if (!totals)
            continue;
        bytes += totals->bytes;
        allocations += totals->allocations;
        frees += totals->frees;
    }
    /* A block can be born in a thread that has been read, and freed in one that has not. */
    return (wire_totals){ (int64_t)bytes < 0 ? 0 : bytes, allocations, frees };
}

wire_totals probed_shadow_totals(const probed_process *process)
{
    wire_totals sum = probed_totals(process, 0);
    const wire_heap *heap;
    for (uint32_t i = WIRE_FIRST_CUSTOM_HEAP;
         i < WIRE_MAX_HEAPS && (heap = PROBED_ITEM(wire_heap, process, heaps, i)); i++) {
        wire_totals own = heap->is_system ? probed_totals(process, i) : (wire_totals){ 0 };
        sum = (wire_totals){ sum.bytes + own.bytes, sum.allocations + own.allocations,
                             sum.frees + own.frees };
    }
    return sum;
}

static bool sum_counter_page(const probed_process *process, uint32_t page, wire_counter *sums)
{
    bool any = false;
    const wire_thread *thread;
    for (uint32_t i = 0; (thread = thread_at(process, i, sizeof *thread)); i++) {
        const wire_counter *counters = probed_bytes(process, thread->counter_pages[page] & -8u,
                                                    WIRE_PAGE_COUNTERS * sizeof *counters);
        for (size_t k = 0; counters && k < WIRE_PAGE_COUNTERS; k++) {
            sums[k].bytes += counters[k].bytes;
            sums[k].blocks += counters[k].blocks;
        }
        any |= counters != NULL;
    }
    return any;
}

void probed_visit_counters(const probed_process *process, counter_visitor *visit, void *context)
{
    if (!probed_has_stacks(process))
        return;
    uint32_t stacks = process->header->stacks.count;
    for (uint32_t first = 0; first < stacks && first < WIRE_MAX_STACKS;
         first += WIRE_PAGE_COUNTERS) {
        wire_counter sums[WIRE_PAGE_COUNTERS] = { 0 };
        if (!sum_counter_page(process, first / WIRE_PAGE_COUNTERS, sums))
            continue;
        for (uint32_t k = 0; k < WIRE_PAGE_COUNTERS; k++)
            if (sums[k].blocks > 0 && sums[k].bytes >= 0)
                visit(context, first + k, sums[k]);
    }
}

static void visit_leaf(const uint64_t *words, uint64_t key, shadow_visitor *visit, void *context)
{
    uint16_t used[WIRE_LEAF_WORDS];
    size_t count = 0;
    for (size_t i = 0; i < WIRE_LEAF_WORDS;
         i++) { /* without a branch, which would be mispredicted */
        used[count] = (uint16_t)i;
        count += words[i] != 0;
    }
    for (size_t i = 0; i < count; i++)
        visit(context, words[used[i]], key + ((uint64_t)used[i] << WIRE_GRANULE_SHIFT));
}

bool probed_visit_shadow(const probed_process *process, shadow_visitor *visit, void *context)
{
    enum { LEAVES_AT_ONCE = 16 };
    PL_AUTO uint64_t *words = pl_resize(NULL, LEAVES_AT_ONCE, WIRE_PAGE);
    wire_batch batch = { .previous = process->header->newest_batch };
    int memory = transport_memory_id(process->segment.pid);
    bool readable = transport_is_in_use(&process->segment);
    for (size_t batches = 0; readable && batch.previous; batches++) {
        uint64_t address = batch.previous;
        readable = batches < MAX_BATCHES &&
                   transport_read_memory(memory, address, &batch, sizeof batch) &&
                   batch.count <= WIRE_BATCH_LEAVES;
        for (size_t first = 0; readable && first < batch.count; first += LEAVES_AT_ONCE) {
            size_t count =
                batch.count - first < LEAVES_AT_ONCE ? batch.count - first : LEAVES_AT_ONCE;
            readable = transport_read_memory(memory, address + (1 + first) * WIRE_PAGE, words,
                                             count * WIRE_PAGE);
            for (size_t i = 0; readable && i < count; i++)
                visit_leaf(words + i * WIRE_LEAF_WORDS, batch.keys[first + i], visit, context);
        }
    }
    return readable;
}

void probed_visit_blocks(const probed_process *process, wire_block_visitor *visit, void *context)
{
    const wire_block *shared;
    for (uint32_t i = 1; (shared = PROBED_ITEM(wire_block, process, blocks, i)); i++) {
        wire_block block = *shared;
        if (block.live)
            visit(context, &block);
        if (i % BLOCKS_BETWEEN_UNLOADS == 0)
            probed_unload(process);
    }
}

uint32_t *heap_number_at(heap_numbers *numbers, uint32_t index)
{
    if (index >= numbers->count) {
        PL_RESERVE(*numbers, (size_t)index + 1);
        memset(numbers->items + numbers->count, 0,
               (index + 1 - numbers->count) * sizeof *numbers->items);
        numbers->count = (size_t)index + 1;
    }
    return &numbers->items[index];
}
