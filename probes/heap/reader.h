/* What the files of this part share. */
#pragma once

#include "probes/heap/blind_spots.h"
#include "probes/heap/catalog.h"
#include "probes/heap/doorbell.h"
#include "probes/heap/roster.h"
#include "store/base/pacer.h"

struct heap_probe {
    char *preload; /* the library's path as LD_PRELOAD can take it; NULL when only attaching */
    int library_fd;
    bool stacks;
    roster members;

    /* The loop's. */
    doorbell bell;
    PL_LIST(heap_call) budgets_to_tell;

    /* The reading thread's. */
    roll_call roll;
    catalog known;
    name_list gauges;
    heap_statistics_list departed; /* by heap: peaks, and the counts of processes that are gone */
    blind_spots blind;
    double readings;
    pl_pacer library_pacer, ledger_pacer;
    bool measured; /* the latest reading found a probed process */
};

/* Sums the counted processes into a list by heap number. */
void reader_sum_heaps(heap_probe *probe, heap_statistics_list *heaps);
/* The clock for pacing dear work. */
double reader_pace_s(const heap_probe *probe);
