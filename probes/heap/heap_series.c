/* One reading: the heap, library and gauge series. */
#include <math.h>
#include <string.h>

#include "probes/heap/heap_probe_internal.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

#define LIBRARY_SHARE 0.001
/* Each reading moves the pacing clock on as well, so that a run of fast cycles has its share of the
 * expensive series: at a share of 0.001, a tenth of a millisecond a reading. */
#define PACE_PER_READING_S 0.1

double reader_pace_s(const heap_probe *probe)
{
    return os_time_s(OS_CLOCK_AWAKE) + PACE_PER_READING_S * probe->readings;
}

static heap_statistics *entry_for(heap_statistics_list *heaps, uint32_t heap)
{
    while (heaps->count <= heap)
        PL_PUSH(*heaps, (heap_statistics){ .custom = heaps->count >= CATALOG_FIRST_CUSTOM });
    return &heaps->items[heap];
}

static void add_shadowed_heap(const probed_process *process, uint32_t heap, heap_statistics *sum)
{
    wire_totals totals = probed_totals(process, heap);
    sum->custom = false;
    sum->bytes += totals.bytes;
    sum->blocks += totals.allocations > totals.frees ? totals.allocations - totals.frees : 0;
    sum->allocations += totals.allocations;
    sum->frees += totals.frees;
    sum->full |= process->header->flags & WIRE_SHADOW_FULL;
}

static void add_process(catalog *known, probed_process *process, heap_statistics_list *heaps)
{
    uint32_t flags = process->header->flags;
    if (flags & WIRE_STOPPED)
        return;
    if (!(flags & (WIRE_OWN_MALLOC | WIRE_SYSTEM_HEAPS))) {
        heap_statistics *sum = entry_for(heaps, CATALOG_MALLOC);
        sum->name = catalog_heap_name(known, CATALOG_MALLOC);
        add_shadowed_heap(process, 0, sum);
    }
    const wire_heap *heap;
    for (uint32_t i = 0; i < WIRE_MAX_HEAPS && (heap = PROBED_ITEM(wire_heap, process, heaps, i));
         i++) {
        uint32_t number = catalog_heap(known, process, i);
        if (number == PL_NONE || (catalog_is_optional(number) && !heap->allocations))
            continue;
        heap_statistics *sum = entry_for(heaps, number);
        sum->name = catalog_heap_name(known, number);
        if (heap->is_system)
            add_shadowed_heap(process, i, sum);
        sum->bytes += heap->bytes;
        sum->blocks += heap->blocks;
        sum->peak_bytes = heap->peak_bytes > sum->peak_bytes ? heap->peak_bytes : sum->peak_bytes;
        sum->allocations += heap->allocations;
        sum->frees += heap->frees;
        sum->unmatched_frees += heap->unmatched_frees;
        sum->late_frees += heap->late_frees;
        sum->full |= heap->full;
        sum->budget_bytes = heap->budget_bytes ? heap->budget_bytes : sum->budget_bytes;
    }
}

/* Leaves in `exited` only what outlasts a process. */
static void note_exit(heap_probe *probe, probed_process *process)
{
    blind_spots_check_probed(&probe->blind, process);
    workers_note_exit(probe, process);
    reader_take_shared_objects(probe, process);
    add_process(&probe->known, process, &probe->exited);
    PL_EACH (heap, probe->exited)
        heap->bytes = heap->blocks = heap->full = 0;
    probed_detach(process);
}

void reader_sum_heaps(heap_probe *probe, heap_statistics_list *heaps)
{
    heaps->count = 0;
    PL_EACH (heap, probe->exited)
        PL_PUSH(*heaps, *heap);
    PL_EACH (process, probe->found.counted)
        add_process(&probe->known, *process, heaps);
    for (uint32_t i = 0; i < heaps->count; i++) {
        heap_statistics *heap = &heaps->items[i];
        if (heap->bytes > heap->peak_bytes)
            heap->peak_bytes = heap->bytes;
        entry_for(&probe->exited, i)->peak_bytes = heap->peak_bytes;
    }
}

static void measure_heaps(heap_probe *probe, pl_measures *measures)
{
    heap_statistics_list heaps = { 0 };
    reader_sum_heaps(probe, &heaps);
    for (size_t i = 0; i < heaps.count; i++) {
        const char *series = probe->known.heaps.names.items[i];
        /* A heap that the probe has no more room for would seem to level off. */
        if (heaps.items[i].name && !heaps.items[i].full && i != CATALOG_DESCRIPTORS)
            PL_PUSH(*measures,
                    (pl_measure){ series, PL_UNIT_BYTES, true, true, heaps.items[i].bytes });
        blind_spots_check_heap(&probe->blind, series, &heaps.items[i]);
    }
    free(heaps.items);
}

typedef PL_LIST(double) sums; /* by a name's number; NAN where there is nothing */

static void add_to(sums *list, uint32_t number, double value)
{
    if (number == PL_NONE)
        return;
    while (list->count <= number)
        PL_PUSH(*list, NAN);
    list->items[number] = isnan(list->items[number]) ? value : list->items[number] + value;
}

static void append(sums *list, const name_list *names, pl_unit unit, pl_measures *measures)
{
    for (size_t i = 0; i < list->count; i++)
        if (!isnan(list->items[i]))
            PL_PUSH(*measures,
                    (pl_measure){ names->names.items[i], unit, false, true, list->items[i] });
    PL_CLEAR(*list);
}

typedef struct {
    catalog *known;
    probed_process *process;
    sums bytes;
} library_sum;

static void charge_library(void *context, uint32_t stack, wire_counter held)
{
    library_sum *sum = context;
    add_to(&sum->bytes, catalog_library(sum->known, sum->process, stack), held.bytes);
}

static void measure_libraries(heap_probe *probe, pl_measures *measures)
{
    library_sum sum = { .known = &probe->known };
    for (uint32_t i = 0; i < probe->known.libraries.names.count; i++)
        add_to(&sum.bytes, i, 0);
    PL_EACH (process, probe->found.counted) {
        sum.process = *process;
        probed_visit_counters(*process, charge_library, &sum);
        const wire_account *account;
        for (uint32_t i = 0; (account = PROBED_ITEM(wire_account, *process, accounts, i)); i++)
            if (account->heap == WIRE_HEAP_MMAP && account->held.bytes > 0)
                charge_library(&sum, account->stack, account->held);
        probed_unload(*process);
    }
    append(&sum.bytes, &probe->known.libraries, PL_UNIT_BYTES, measures);
}

static uint32_t gauge_number(heap_probe *probe, const wire_gauge *gauge)
{
    PL_AUTO char *given = pl_format("gauge/%.*s", WIRE_NAME_SIZE, gauge->name);
    PL_AUTO char *series = pl_text_line(given);
    uint32_t number = name_list_add(&probe->gauges, series, WIRE_MAX_GAUGES);
    probe->known.lost_names |= number == PL_NONE;
    return number;
}

static void measure_gauges(heap_probe *probe, pl_measures *measures)
{
    sums values = { 0 };
    PL_EACH (each, probe->found.counted) {
        probed_process *process = *each;
        const wire_gauge *gauge;
        for (uint32_t i = 0;
             i < WIRE_MAX_GAUGES && (gauge = PROBED_ITEM(wire_gauge, process, gauges, i)); i++) {
            uint32_t *number = heap_number_at(&process->gauges, i);
            if (!*number)
                *number = gauge_number(probe, gauge) + 1;
            add_to(&values, *number - 1, gauge->value);
        }
    }
    append(&values, &probe->gauges, PL_UNIT_COUNT, measures);
}

static void add_overhead(const wire_header *header, probe_overhead *overhead)
{
    overhead->private_bytes += header->private_bytes;
    overhead->shared_bytes += header->shared_bytes;
    overhead->virtual_bytes += header->virtual_bytes;
    overhead->mappings += header->mappings;
    overhead->processes++;
}

void heap_probe_read(heap_probe *probe, const pid_list *processes, pl_measures *measures,
                     probe_overhead *overhead)
{
    probe->readings++;
    *overhead = (probe_overhead){ 0 };
    if (!probe->options.loop) {
        probe->found.unprobed.count = 0;
        PL_EACH (pid, *processes)
            PL_PUSH(probe->found.unprobed, *pid);
        return;
    }
    process_table_update(&probe->table, processes, &probe->found);
    PL_EACH (process, probe->found.dropped)
        note_exit(probe, *process);
    PL_EACH (process, probe->found.counted) {
        if (!(*process)->examined)
            doorbell_extend_to(probe->bell, (*process)->segment.pid);
        blind_spots_check_probed(&probe->blind, *process);
        reader_take_shared_objects(probe, *process);
        if (!(*process)->current)
            continue;
        add_overhead((*process)->header, overhead);
        workers_note_reading(probe, *process);
    }
    blind_spots_check_unprobed(&probe->blind, &probe->found.unprobed);
    blind_spots_check_losses(&probe->blind, (probe->known.lost_stacks ? WIRE_LOST_STACKS : 0) |
                                                (probe->known.lost_names ? WIRE_LOST_NAMES : 0));
    reader_measure_shared_memory(probe, measures);
    probe->measured = overhead->processes;
    if (!probe->measured)
        return;
    measure_heaps(probe, measures);
    measure_gauges(probe, measures);
    if (pl_pacer_begin(&probe->library_pacer, reader_pace_s(probe), LIBRARY_SHARE)) {
        measure_libraries(probe, measures);
        pl_pacer_end(&probe->library_pacer);
    }
}
