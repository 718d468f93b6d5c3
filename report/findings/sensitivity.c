/* What a pass promises: the one rate above which a leak would have shown, and the memory that it
 * could hide in all the same. */
#include <math.h>

#include "report/findings/steps.h"
#include "report/stats/thresholds.h"

static double last_of(const findings *found, pl_series_kind kind, double otherwise)
{
    const series_finding *series = findings_of_kind(found, kind);
    return series && series->samples ? series->last : otherwise;
}

/* As far as they are resident. The newest counts too: an arena may be filling it. */
static double large_blocks(const analysis *a, const series_finding *heap, double resident)
{
    double bytes = 0;
    const pl_profile *profile = &a->recording->profile;
    PL_AUTO stack_list stacks = stacks_of_heap(profile, pl_series_heap(heap->series->name));
    managed_remove_from(&a->managed, &stacks);
    PL_EACH (stack, stacks) {
        pl_usage last = timeline_held(&a->line, *stack);
        if ((double)last.bytes >= LARGE_BLOCK * (double)last.blocks)
            bytes += (double)last.bytes;
    }
    return fmin(bytes, resident);
}

static double unseen_bytes(const analysis *a, double memory)
{
    const findings *found = a->found;
    double data = last_of(found, PL_SERIES_RESIDENT_STATIC, 0);
    double unexplained = last_of(found, PL_SERIES_RESIDENT_UNEXPLAINED, 0);
    if (a->managed.any_live) /* what a fork has copied of a heap, or what Go has mapped */
        unexplained -=
            last_of(found, PL_SERIES_MANAGED_HEAP, 0) + last_of(found, PL_SERIES_GO_MAPPED, 0);
    double bytes = 0;
    PL_EACH (heap, found->series) /* Windows has several of the first kind */
        if (heap->kind == PL_SERIES_MALLOC || heap->kind == PL_SERIES_MMAP) {
            pl_series_kind line = heap->kind == PL_SERIES_MALLOC ? PL_SERIES_RESIDENT_MALLOC
                                                                 : PL_SERIES_RESIDENT_MMAP;
            bytes += large_blocks(a, heap, last_of(found, line, memory));
        }
    return fmin(memory, bytes + (data >= LARGE_BLOCK ? data : 0) +
                            (unexplained >= LARGE_BLOCK ? unexplained : 0));
}

void measure_sensitivity(analysis *a)
{
    findings *found = a->found;
    run_sensitivity *out = &found->sensitivity;
    if (found->verdict != PL_BOUNDED)
        return;
    const pl_cycles *cycles = &a->recording->cycles;
    double window_s = a->recording->criteria.window_s;
    double span_s = cycles->count ? PL_LAST(*cycles).end_s - cycles->items->start_s
                                  : a->recording->run.duration_s;
    /* A leak need show in only one series, and may be in any. */
    PL_EACH (series, found->series) {
        if (!series->series->decides || series->series->unit != PL_UNIT_BYTES)
            continue;
        double hidden = series->trend.hidden_per_hour;
        /* Blocks that bypass the probe first fill the allocator's free space. */
        if (series->kind == PL_SERIES_PRIVATE)
            hidden += fmax(0, last_of(found, PL_SERIES_RESIDENT_SLACK, 0)) * PL_HOUR_S /
                      (window_s > 0 ? fmin(window_s, span_s) : span_s);
        out->rate_per_hour =
            fmax(out->rate_per_hour, series->tolerated ? series->trend.rate_high : hidden);
    }
    if (cycles->count)
        out->rate_per_cycle = out->rate_per_hour * span_s / PL_HOUR_S / (double)cycles->count;
    double memory = last_of(found, PL_SERIES_PRIVATE, NAN);
    out->lacks_stacks = !a->has_memory_stacks;
    if (a->managed.live[PL_RUNTIME_GO] && out->lacks_stacks)
        memory = fmax(0, memory - last_of(found, PL_SERIES_GO_MAPPED, 0));
    out->unseen_bytes = out->lacks_stacks || isnan(memory) ? memory : unseen_bytes(a, memory);
    double shared = last_of(found, PL_SERIES_SHARED_UNSEEN, 0);
    out->unseen_bytes += shared >= LARGE_BLOCK ? shared : 0;
}
