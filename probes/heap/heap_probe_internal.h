/* What the files of this part share. */
#pragma once

#include "probes/heap/blind_spots.h"
#include "probes/heap/catalog.h"
#include "probes/heap/loader.h"
#include "probes/heap/process_table.h"
#include "probes/heap/resources.h"
#include "store/base/work/pacer.h"

typedef struct {
    uint32_t stack;              /* PL_NONE until it has grown */
    int64_t count, held, fewest; /* in the survey under way; in the latest; in any */
} descriptor_group;

typedef struct {
    pl_index index;
    PL_LIST(descriptor_group) list;
    bool surveyed;
} descriptor_groups;

typedef struct {
    shared_objects *objects;
    int64_t made;
    wire_counter held;
    heap_usages by_stack;
    pl_pacer pacer;
} shared_heap;

struct heap_probe {
    heap_probe_options options; /* its library is not kept */
    probe_loader *loader;       /* NULL when only attaching */
    process_table table;

    /* The loop's. */
    doorbell *bell;
    PL_LIST(heap_call) pending_budgets;

    /* The reading thread's. */
    process_changes found;
    catalog known;
    name_list gauges;
    heap_statistics_list exited; /* by heap: peaks, and the counts of processes that are gone */
    heap_worker_growths workers; /* by stack */
    descriptor_groups groups;
    shared_heap shared;
    heap_usages script_usage;
    blind_spots blind;
    double readings;
    pl_pacer library_pacer, breakdown_pacer;
    double breakdown_readings; /* how many there had been at the latest ledger */
    bool measured;             /* the latest reading found a probed process */
};

doorbell_callback reader_take_ring;
/* Sums the counted processes into a list by heap number. */
void reader_sum_heaps(heap_probe *probe, heap_statistics_list *heaps);
/* As heap_probe_usage, for these processes. */
void reader_usage_of(heap_probe *probe, probed_process *const *processes, size_t count,
                     heap_usages *usages);
/* Adds to a list that is indexed by stack. Accepts PL_NONE. */
void reader_add_usage(heap_usages *by_stack, uint32_t stack, wire_counter held);
/* These two add the stacks that the probe does not count itself, and bring types up to date. */
void reader_survey_descriptors(heap_probe *probe, heap_usages *by_stack);
void reader_add_shared_usage(heap_probe *probe, heap_usages *by_stack);
void reader_take_shared_objects(heap_probe *probe, probed_process *process);
void reader_measure_shared_memory(heap_probe *probe, pl_measures *measures);
/* For each process that a reading finds, and for each that has ended. */
void workers_note_reading(heap_probe *probe, probed_process *process);
void workers_note_exit(heap_probe *probe, probed_process *process);
/* The clock for pacing expensive work. */
double reader_pace_s(const heap_probe *probe);
