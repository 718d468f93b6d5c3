/* Weigh: memory that a collector manages supports no confident verdict without its live heap. */
#include <math.h>

#include "report/findings/steps.h"
#include "report/stats/thresholds.h"

#define MIB (1024.0 * 1024)

/* How far a healthy program's memory can rise while its collector sizes the heap: so many times
 * what it began with, so many bytes, and such a share of the machine. One that keeps a reserve has
 * room for a leak in what is already resident. Python frees most objects at once. */
static const struct {
    double times, bytes, machine_share;
    bool keeps_reserve;
} collectors[PL_RUNTIMES] = {
    [PL_RUNTIME_JVM] = { 3, 0, 0.25, true }, /* its default limit */
    [PL_RUNTIME_V8] = { 3, 192 * MIB, 0, true },   [PL_RUNTIME_PYTHON] = { 0, 0, 0, false },
    [PL_RUNTIME_LUA] = { 2, 0, 0, false },         [PL_RUNTIME_GO] = { 2, 16 * MIB, 0, true },
    [PL_RUNTIME_DOTNET] = { 3, 0, 0.25, true },    [PL_RUNTIME_MONO] = { 2, 64 * MIB, 0, true },
    [PL_RUNTIME_RUBY] = { 2, 128 * MIB, 0, true },
};

static double sizing_room(const analysis *a, pl_runtime runtime)
{
    const series_finding *unseen = a->managed.unseen[runtime];
    const series_finding *memory = findings_of_kind(a->found, PL_SERIES_PRIVATE);
    if (!unseen)
        return 0;
    double machine = memory && memory->series->limit > 0 ? memory->series->limit : INFINITY;
    double share = collectors[runtime].machine_share;
    return collectors[runtime].times * unseen->first + collectors[runtime].bytes +
           (share > 0 ? share * machine : 0);
}

static bool may_be_sizing(const trend_result *trend, double room)
{
    return trend->verdict == PL_LEAK && trend->shape != SHAPE_AT_LIMIT && trend->rise < room;
}

/* What survives a collection is held, like the entries of a cache. */
static bool is_below_floor(const analysis *a, const series_finding *heap)
{
    return heap && heap->kind == PL_SERIES_MANAGED_HEAP && heap->accounted.verdict == PL_LEAK &&
           heap->accounted.rise < a->recording->criteria.min_growth_bytes;
}

trend_result weigh_managed_suspect(const analysis *a, const suspect *s)
{
    pl_runtime owner = a->managed.owners ? a->managed.owners[s->stacks.items[0]] : PL_RUNTIMES;
    if (owner != PL_RUNTIMES && may_be_sizing(&s->accounted, sizing_room(a, owner)))
        return analysis_doubt(a, &s->accounted, RULE_COLLECTOR_SIZING);
    return is_below_floor(a, analysis_heap_of(a, s))
               ? held_until_floor(a, &s->accounted, s->accounted.rise)
               : s->accounted;
}

/* As fast a leak as would fill all of it could hide there. */
static trend_result heap_unseen(const analysis *a, const trend_result *trend, double bytes)
{
    const pl_run *run = &a->recording->run;
    trend_result result = trend_under_rule(trend, RULE_HEAP_UNSEEN);
    result.rise = bytes;
    result.rise_from_s = 0;
    result.rate_low = 0;
    result.rate_high = result.rate_per_hour = bytes * PL_HOUR_S / run->duration_s;
    result.rate_per_cycle = run->cycles ? bytes / (double)run->cycles : NAN;
    return result;
}

trend_result weigh_managed_series(const analysis *a, const series_finding *series)
{
    const trend_result *trend = &series->accounted;
    if (is_below_floor(a, series))
        return held_until_floor(a, trend, trend->rise);
    double room = 0, reserve = 0;
    for (pl_runtime runtime = 0; runtime < PL_RUNTIMES; runtime++) {
        room += sizing_room(a, runtime);
        if (a->managed.unseen[runtime] && collectors[runtime].keeps_reserve)
            reserve += a->managed.unseen[runtime]->last;
    }
    if (series->kind == PL_SERIES_PRIVATE && trend->verdict == PL_BOUNDED && reserve > 0)
        return heap_unseen(a, trend, reserve);
    /* Without stacks, a runtime's blocks cannot be told from the others. */
    bool is_mixed = !a->has_memory_stacks &&
                    (series->kind == PL_SERIES_MALLOC || series->kind == PL_SERIES_MMAP);
    if (is_mixed && a->managed.any_live)
        room = INFINITY;
    return (is_mixed || series->kind == PL_SERIES_PRIVATE) && may_be_sizing(trend, room)
               ? analysis_doubt(a, trend, RULE_COLLECTOR_SIZING)
               : *trend;
}
