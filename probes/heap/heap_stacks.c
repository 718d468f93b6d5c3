#include "probes/heap/heap_stacks.h"

#include <errno.h>
#include <math.h>

#include "probes/heap/heap_probe_internal.h"
#include "store/base/os/system.h"

/* Past this many, a new pair of stack and epoch joins the stack's first epoch. */
#define MAX_COHORTS (1u << 20)
#define FIRST_COHORT_SLOTS 1024
#define RECENT_TAGS 1024
/* A wrapper is known by its callers that do not leak, and in a small program they may never be
 * caught holding a block. So a process's first stacks are known whether or not they hold any. */
#define IDLE_STACKS_KNOWN 256

heap_module heap_probe_module(const heap_probe *probe, uint32_t module)
{
    const catalog_module *known = &probe->known.modules.items[module];
    return (heap_module){ known->path, known->build_id };
}

void heap_probe_stack(const heap_probe *probe, uint32_t stack, heap_stack *out)
{
    const catalog *known = &probe->known;
    const catalog_stack *found = &known->stacks.items[stack];
    out->heap = catalog_heap_name(known, found->heap);
    out->type = found->type;
    out->depth = found->depth;
    for (size_t i = 0; i < found->depth; i++)
        out->frames[i] = known->locations.items[known->stack_locations.items[found->first + i]];
}

uint32_t heap_probe_stack_count(const heap_probe *probe)
{
    return (uint32_t)probe->known.stacks.count;
}

typedef struct {
    catalog *known;
    probed_process *process;
    heap_usages *by_stack;
} usage_sum;

void reader_add_usage(heap_usages *by_stack, uint32_t stack, wire_counter held)
{
    if (stack == PL_NONE)
        return;
    while (by_stack->count <= stack)
        PL_PUSH(*by_stack, (heap_usage){ .stack = by_stack->count });
    by_stack->items[stack].bytes += held.bytes;
    by_stack->items[stack].blocks += held.blocks;
}

static void add_malloc_usage(void *context, uint32_t stack, wire_counter held)
{
    usage_sum *sum = context;
    reader_add_usage(sum->by_stack, catalog_malloc_stack(sum->known, sum->process, stack), held);
}

static void add_counted_usage(heap_probe *probe, probed_process *const *processes, size_t count,
                              heap_usages *usages)
{
    for (size_t each = 0; each < count; each++) {
        probed_process *process = processes[each];
        if (!probed_has_stacks(process))
            continue;
        probed_visit_counters(process, add_malloc_usage,
                              &(usage_sum){ &probe->known, process, usages });
        for (uint32_t i = 0; i < process->header->stacks.count && i < IDLE_STACKS_KNOWN; i++)
            if (!(process->header->flags & WIRE_SYSTEM_HEAPS) ||
                catalog_heap_of_stack(&probe->known, process, i) != CATALOG_MALLOC)
                catalog_malloc_stack(&probe->known, process, i);
        const wire_account *account;
        for (uint32_t i = 0; (account = PROBED_ITEM(wire_account, process, accounts, i)); i++)
            if (account->held.blocks > 0)
                reader_add_usage(usages, catalog_account_stack(&probe->known, process, i),
                                 account->held);
        probed_unload(process);
    }
}

static void drop_empty(heap_usages *usages)
{
    PL_KEEP_IF(usage, *usages, usage->blocks > 0);
}

void reader_usage_of(heap_probe *probe, probed_process *const *processes, size_t count,
                     heap_usages *usages)
{
    usages->count = 0;
    add_counted_usage(probe, processes, count, usages);
    drop_empty(usages);
}

void heap_probe_usage(heap_probe *probe, heap_usages *usages)
{
    usages->count = 0;
    add_counted_usage(probe, probe->found.counted.items, probe->found.counted.count, usages);
    reader_survey_descriptors(probe, usages);
    if (probe->options.stacks)
        reader_add_shared_usage(probe, usages);
    PL_EACH (held, probe->script_usage)
        reader_add_usage(usages, held->stack, (wire_counter){ held->bytes, held->blocks });
    drop_empty(usages);
}

void heap_probe_retyped_stacks(heap_probe *probe, heap_numbers *stacks)
{
    free(stacks->items);
    *stacks = probe->known.retyped;
    probe->known.retyped = (heap_numbers){ 0 };
}

/* Its own hash table, because it is asked millions of times in one census. */
typedef struct {
    catalog *known;
    probed_process *process;
    heap_cohort *slots; /* empty while blocks is 0 */
    size_t slot_count, used;
    struct {
        uint64_t tag; /* the stack and stamp of a shadow word */
        wire_counter held;
    } recent[RECENT_TAGS];
} census;

static heap_cohort *slot_for(const census *count, uint32_t stack, uint32_t epoch)
{
    size_t i = ((uint64_t)stack << 16 ^ epoch) * 0x9e3779b97f4a7c15u >> 40;
    for (;; i++) {
        heap_cohort *slot = &count->slots[i & (count->slot_count - 1)];
        if (!slot->blocks || (slot->stack == stack && slot->epoch == epoch))
            return slot;
    }
}

static void grow(census *count)
{
    PL_AUTO heap_cohort *old = count->slots;
    size_t old_count = count->slot_count;
    count->slot_count = old_count ? 2 * old_count : FIRST_COHORT_SLOTS;
    count->slots = pl_alloc(count->slot_count, sizeof *count->slots);
    for (size_t i = 0; i < old_count; i++)
        if (old[i].blocks)
            *slot_for(count, old[i].stack, old[i].epoch) = old[i];
}

static void add_to_cohort(census *count, uint32_t stack, uint32_t stamp, wire_counter held)
{
    uint32_t epoch = probed_epoch(count->process, stamp);
    heap_cohort *slot = slot_for(count, stack, epoch);
    if (!slot->blocks && count->used >= MAX_COHORTS)
        slot = slot_for(count, stack, epoch = count->process->first_epoch);
    if (slot->blocks) {
        slot->bytes += held.bytes;
        slot->blocks += held.blocks;
        return;
    }
    *slot = (heap_cohort){ stack, epoch, held.bytes, held.blocks };
    if (++count->used > count->slot_count / 8 * 5)
        grow(count);
}

static void flush_recent(census *count, size_t place)
{
    uint64_t word = count->recent[place].tag << WIRE_STACK_SHIFT;
    if (count->recent[place].held.blocks)
        add_to_cohort(count,
                      catalog_malloc_stack(count->known, count->process, wire_word_stack(word)),
                      word >> WIRE_STAMP_SHIFT, count->recent[place].held);
    count->recent[place].held = (wire_counter){ 0 };
}

/* Neighbours tend to share a few stacks and epochs, so they are summed before they are looked up.
 */
static void count_word(void *context, uint64_t word, uint64_t key)
{
    (void)key;
    census *count = context;
    uint64_t tag = word >> WIRE_STACK_SHIFT;
    size_t place = (tag + (word >> WIRE_STAMP_SHIFT) * 433) % RECENT_TAGS;
    if (count->recent[place].tag != tag) {
        flush_recent(count, place);
        count->recent[place].tag = tag;
    }
    count->recent[place].held.bytes += wire_word_size(word);
    count->recent[place].held.blocks++;
}

static void count_block(void *context, const wire_block *block)
{
    census *count = context;
    uint32_t stack = catalog_account_stack(count->known, count->process, block->account);
    if (stack != PL_NONE)
        add_to_cohort(count, stack, block->stamp, (wire_counter){ block->unfreed_size, 1 });
}

static int by_stack_and_epoch(const void *a, const void *b)
{
    const heap_cohort *x = a, *y = b;
    return x->stack != y->stack ? PL_ORDER(x->stack, y->stack) : PL_ORDER(x->epoch, y->epoch);
}

static bool visit_shadow(heap_probe *probe, probed_process *process, shadow_visitor *visit,
                         void *context)
{
    errno = 0;
    if (probed_visit_shadow(process, visit, context))
        return true;
    if (errno == EPERM && transport_is_in_use(&process->segment))
        blind_spots_note_unreadable(&probe->blind, process->segment.pid);
    return false;
}

bool heap_probe_census(heap_probe *probe, heap_cohorts *cohorts)
{
    census count = { .known = &probe->known };
    grow(&count);
    bool complete = true;
    PL_EACH (process, probe->found.counted) {
        count.process = *process;
        if (!probed_has_stacks(*process))
            continue;
        complete &= visit_shadow(probe, *process, count_word, &count);
        for (size_t i = 0; i < RECENT_TAGS; i++)
            flush_recent(&count, i);
        probed_visit_blocks(*process, count_block, &count);
        probed_unload(*process);
    }
    free(cohorts->items);
    *cohorts = (heap_cohorts){ count.slots, 0, count.slot_count };
    for (size_t i = 0; i < count.slot_count; i++)
        if (count.slots[i].blocks)
            cohorts->items[cohorts->count++] = count.slots[i];
    PL_SORT(*cohorts, by_stack_and_epoch);
    return complete;
}

void heap_probe_statistics(heap_probe *probe, heap_statistics_list *heaps)
{
    reader_sum_heaps(probe, heaps);
    PL_KEEP_IF(heap, *heaps,
               heap->name && (heap->allocations || heap->custom) &&
                   heap - heaps->items != CATALOG_DESCRIPTORS);
}

typedef struct {
    catalog *known;
    probed_process *process;
    double now_s;
    heap_block_visitor *visit;
    void *context;
} listing;

static void list_word(void *context, uint64_t word, uint64_t key)
{
    const listing *list = context;
    probed_process *process = list->process;
    heap_block block = {
        .heap = catalog_heap_name(
            list->known, catalog_heap_of_stack(list->known, process, wire_word_stack(word))),
        .stack = probed_has_stacks(process)
                     ? catalog_malloc_stack(list->known, process, wire_word_stack(word))
                     : PL_NONE,
        .epoch = probed_epoch(process, word >> WIRE_STAMP_SHIFT),
        .pid = process->segment.pid,
        .address = wire_word_address(word, key),
        .size = wire_word_size(word),
        .unfreed_size = wire_word_size(word),
        .age_s = NAN,
    };
    list->visit(list->context, &block);
}

static void list_block(void *context, const wire_block *shared)
{
    const listing *list = context;
    probed_process *process = list->process;
    uint32_t heap = catalog_heap(list->known, process, shared->heap);
    if (heap == PL_NONE)
        return;
    heap_block block = {
        .heap = catalog_heap_name(list->known, heap),
        .stack = probed_has_stacks(process)
                     ? catalog_account_stack(list->known, process, shared->account)
                     : PL_NONE,
        .epoch = probed_epoch(process, shared->stamp),
        .pid = process->segment.pid,
        .address = shared->address,
        .size = shared->size,
        .unfreed_size = shared->unfreed_size,
        .metadata = heap >= CATALOG_FIRST_CUSTOM ? shared->metadata : 0,
        .thread = shared->thread,
        .age_s = fmax(0, list->now_s - 1e-9 * shared->born_ns),
    };
    list->visit(list->context, &block);
}

bool heap_probe_blocks(heap_probe *probe, bool with_malloc, heap_block_visitor *visit,
                       void *context)
{
    bool complete = true;
    PL_EACH (process, probe->found.counted) {
        listing list = { &probe->known, *process, os_time_s(OS_CLOCK_AWAKE), visit, context };
        probed_visit_blocks(*process, list_block, &list);
        if (with_malloc)
            complete &= visit_shadow(probe, *process, list_word, &list);
        probed_unload(*process);
    }
    return complete;
}
