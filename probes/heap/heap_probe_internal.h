/* What the files of this part share. */
#pragma once

#include "probes/heap/blind_spots.h"
#include "probes/heap/catalog.h"
#include "probes/heap/loader.h"
#include "probes/heap/process_table.h"
#include "store/base/work/pacer.h"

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
/* For each process that a reading finds, and for each that has ended. */
void workers_note_reading(heap_probe *probe, probed_process *process);
void workers_note_exit(heap_probe *probe, probed_process *process);
/* The clock for pacing expensive work. */
double reader_pace_s(const heap_probe *probe);
