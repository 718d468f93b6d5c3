/* Account: a runtime sizes its own memory, so its live heap decides for that. It explains resident
 * growth only as far as it has taken memory that could hold it. */
#include <math.h>

#include "report/findings/steps.h"
#include "report/stats/thresholds.h"

/* The accounted stacks of a heap, or its others. */
static stack_list stacks_of_kind(const analysis *a, pl_series_kind kind, bool accounted)
{
    const pl_profile *profile = &a->recording->profile;
    stack_list stacks = { 0 };
    for (uint32_t i = 0; a->line.moments.count && i < profile->stacks.count; i++)
        if (managed_accounts_for(&a->managed, i) == accounted &&
            pl_series_kind_of_heap(profile->stacks.items[i].heap) == kind)
            PL_PUSH(stacks, i);
    return stacks;
}

static double peak_of_stacks(const analysis *a, pl_series_kind kind, bool accounted)
{
    PL_AUTO stack_list stacks = stacks_of_kind(a, kind, accounted);
    PL_AUTO_OF(stack_tally) sum = { 0 };
    return stacks.count ? curve_peak(tally_stacks(&sum, &a->line, stacks).bytes)->y : 0;
}

static bool compiles(const managed_memory *managed)
{
    return managed->live[PL_RUNTIME_JVM] || managed->live[PL_RUNTIME_V8];
}

static double go_peak(const managed_memory *managed)
{
    return managed->live[PL_RUNTIME_GO] && managed->go_mapped ? managed->go_mapped->peak : 0;
}

static double warm_up_room(const analysis *a, const series_finding *live)
{
    pl_runtime runtime = pl_runtime_of_series(live->series->name);
    /* LuaJIT, the one Lua that gives no stacks, keeps its traces in its heap. */
    PL_AUTO stack_list stacks =
        stacks_of_heap(&a->recording->profile, pl_series_heap(live->series->name));
    bool interprets = runtime == PL_RUNTIME_PYTHON || (runtime == PL_RUNTIME_LUA && stacks.count);
    return interprets ? INTERPRETER_WARM_UP : COMPILER_WARM_UP;
}

static bool has_share_in(const series_finding *live, const suspect *s)
{
    return findings_holds(live, s) && s->accounted.rate_per_hour > 0 &&
           (s->accounted.verdict == PL_LEAK || s->accounted.rule == RULE_UNPROVEN);
}

/* The series is exact, so the samples need only say how its growth is shared out. */
void scale_to_live_heap(analysis *a, const series_finding *live)
{
    double sum = 0, grown = 0;
    PL_EACH (s, a->found->suspects)
        if (has_share_in(live, s)) {
            sum += timeline_gain(a->recording, &s->accounted);
            grown += (double)s->grown_bytes;
        }
    /* A few samples give the amount more surely than its present rate. */
    double whole = timeline_gain(a->recording, &live->own), factor = whole / sum;
    if (live->own.verdict != PL_LEAK || !(factor >= 0.5 && whole <= 2 * fmax(sum, grown)))
        return;
    PL_EACH (s, a->found->suspects)
        if (has_share_in(live, s)) {
            s->accounted.rate_per_hour *= factor;
            s->accounted.rate_per_cycle *= factor;
            s->accounted.rate_low *= factor;
            s->accounted.rate_high *= factor;
        }
}

/* Each region that a runtime maps can split another in two. */
static double mappings_room(const analysis *a, double since_s)
{
    PL_AUTO stack_list stacks = stacks_of_kind(a, PL_SERIES_MMAP, true);
    PL_AUTO_OF(stack_tally) sum = { 0 };
    double regions = 0;
    if (stacks.count) {
        curve blocks = curve_since(tally_stacks(&sum, &a->line, stacks).blocks,
                                   timeline_position(&a->line, since_s));
        regions = blocks.count ? curve_peak(blocks)->y - blocks.points->y : 0;
    }
    return 2 * regions + FEW_BLOCKS;
}

/* A collector's sizing keeps no even pace. */
static bool is_even(const trend_result *trend)
{
    return trend->rule == RULE_STEADY && trend->rate_low >= MOST_SHARE * trend->rate_per_hour;
}

/* A compiler can keep one, but it works in fits and starts. */
static bool seldom_rests(const series_finding *series)
{
    double rises = 0;
    PL_EACH (reading, series->chart)
        rises += reading > series->chart.items && reading->value > reading[-1].value;
    return rises >= MOST_SHARE * (double)series->chart.count;
}

/* A small object can keep much of the runtime's own memory alive: a class, or a compiled module. */
static bool outgrows_live_heaps(const analysis *a, const series_finding *heap)
{
    double room = COMPILER_SCRATCH;
    for (pl_runtime runtime = 0; runtime < PL_RUNTIMES; runtime++) {
        const series_finding *live = a->managed.live[runtime];
        room += live ? DWARFING_FACTOR * fmax(live->own.rise, 0) : 0;
    }
    return (heap->kind == PL_SERIES_MALLOC || heap->kind == PL_SERIES_MMAP) &&
           is_even(&heap->own) && heap->own.rise >= room;
}

static trend_result within(const analysis *a, const series_finding *series,
                           const trend_result *total, verdict_rule rule, double hidden)
{
    return trend_cleared(total, rule, series->peak,
                         hidden * PL_HOUR_S / a->recording->run.duration_s);
}

static trend_result allow_for_warm_up(const analysis *a, const series_finding *live,
                                      trend_result total)
{
    double room = warm_up_room(a, live);
    /* Growth that began late has had no time to add up. */
    double may_total = total.verdict == PL_LEAK ? timeline_gain(a->recording, &total) : 0;
    if (!(total.rise < room) || may_total >= room || (is_even(&total) && seldom_rests(live)))
        return total;
    return total.rise < a->recording->criteria.min_growth_bytes
               ? within(a, live, &total, RULE_WARM_UP, room)
               : trend_under_rule(&total, RULE_MAY_GROW);
}

/* Go and the JVM start one more whenever all of their own are busy. */
static bool may_be_own_threads(const analysis *a, const series_finding *series, double rise)
{
    const series_finding *threads = findings_of_kind(a->found, PL_SERIES_THREADS);
    return (a->managed.live[PL_RUNTIME_GO] || a->managed.live[PL_RUNTIME_JVM]) && threads &&
           (series == threads || series->kind == PL_SERIES_THREAD_STACKS) &&
           rise <= DOUBT_STEPS * series->last / threads->last;
}

trend_result allow_for_runtimes(const analysis *a, const series_finding *series, trend_result total)
{
    if (!a->managed.any_live)
        return total;
    if (total.verdict == PL_BOUNDED)
        return outgrows_live_heaps(a, series) ? series->own : total;
    if (series->kind == PL_SERIES_MANAGED_HEAP)
        return allow_for_warm_up(a, series, total);
    if (total.verdict == PL_UNDECIDED && may_be_own_threads(a, series, total.rise))
        return within(a, series, &total, RULE_WARM_UP, NAN);
    double room = series->kind == PL_SERIES_MAPPINGS ? mappings_room(a, total.rise_from_s) : NAN;
    return total.rise < room ? within(a, series, &total, RULE_RUNTIME_MAPPINGS, room) : total;
}

double managed_room_in(const analysis *a, pl_series_kind line)
{
    const managed_memory *managed = &a->managed;
    double live = 0, scratch = compiles(managed) ? COMPILER_SCRATCH : 0;
    for (pl_runtime runtime = 0; runtime < PL_RUNTIMES; runtime++)
        live += managed->live[runtime] ? managed->live[runtime]->peak : 0;
    if (!managed->any_live)
        return 0;
    switch (line) {
    case PL_SERIES_RESIDENT_SLACK:
    case PL_SERIES_RESIDENT_MALLOC:
        return peak_of_stacks(a, PL_SERIES_MALLOC, true) + scratch;
    case PL_SERIES_RESIDENT_MMAP: /* what Go maps is held to its own figure instead */
        return go_peak(managed) ? INFINITY : peak_of_stacks(a, PL_SERIES_MMAP, true);
    case PL_SERIES_RESIDENT_UNEXPLAINED: /* the agent's tables, and what a fork has copied */
        return go_peak(managed) ? INFINITY : LARGE_BLOCK + live;
    case PL_SERIES_RESIDENT_STACKS:
        return compiles(managed) ? LARGE_BLOCK : 0;
    default:
        return 0;
    }
}

/* Go's figure includes pages that it has not touched yet. */
static trend_result judge_beside_go(analysis *a, const series_finding *memory)
{
    const series_finding *native = findings_of_kind(a->found, PL_SERIES_MALLOC);
    PL_AUTO pl_readings rest = remainder_of(a, memory);
    remainder_subtract(&rest, analysis_readings(a, a->managed.go_mapped));
    if (native)
        remainder_subtract(&rest, analysis_readings(a, native));
    trend_input input = analysis_input(a, memory, rest);
    input.min_growth += GO_UNTOUCHED + PINNED_SHARE * go_peak(&a->managed);
    trend_result result = trend_judge(&input);
    if (result.verdict == PL_BOUNDED || result.rule == RULE_FEW_READINGS ||
        result.rise >= input.min_growth)
        return result;
    return trend_under_rule(&result, RULE_BELOW_FLOOR);
}

/* Go reserves address space in a few large steps, so it cannot make that grow like resident memory.
 */
static bool maps_beside_go(const analysis *a, const series_finding *memory)
{
    const series_finding *space = findings_of_kind(a->found, PL_SERIES_VIRTUAL);
    return space && memory->own.verdict == PL_LEAK && is_even(&space->own) &&
           timeline_gain(a->recording, &space->own) >=
               MAJORITY * timeline_gain(a->recording, &memory->own) &&
           a->managed.go_mapped->own.verdict != PL_LEAK &&
           !findings_of_kind(a->found, PL_SERIES_MALLOC);
}

/* The ledger does not say whose mapping a page lies in. */
static bool may_be_a_native_pool(const analysis *a)
{
    const series_finding *resident = findings_of_kind(a->found, PL_SERIES_RESIDENT_MMAP);
    return compiles(&a->managed) && resident && resident->own.verdict == PL_LEAK &&
           peak_of_stacks(a, PL_SERIES_MMAP, false) >= fmax(resident->own.rise / 2, LARGE_BLOCK);
}

static const series_finding *worst_heap(const findings *found)
{
    const series_finding *worst = NULL;
    PL_EACH (heap, found->series) {
        bool is_native = heap->kind >= PL_SERIES_MALLOC && heap->kind <= PL_SERIES_THREAD_STACKS;
        if (heap->kind != PL_SERIES_MANAGED_HEAP &&
            !(is_native && heap->accounted.verdict != PL_BOUNDED))
            continue;
        if (!worst || worst->accounted.verdict == PL_BOUNDED ||
            (heap->accounted.verdict == PL_LEAK && worst->accounted.verdict != PL_LEAK))
            worst = heap;
    }
    return worst;
}

trend_result private_of_runtime(analysis *a, series_finding *memory)
{
    const trend_result *own = &memory->own;
    const series_finding *ledger = findings_of_kind(a->found, PL_SERIES_RESIDENT_SLACK);
    bool has_go = go_peak(&a->managed) > 0;
    trend_result rest = has_go ? judge_beside_go(a, memory) : trend_of_rule(RULE_LEVEL);
    if (own->verdict == PL_BOUNDED || (has_go && maps_beside_go(a, memory)))
        return *own;
    const series_finding *heap = worst_heap(a->found);
    if (heap->accounted.verdict != PL_LEAK && rest.verdict != PL_BOUNDED)
        return rest;
    bool is_split = has_go || (ledger && ledger->samples >= FEWEST_READINGS &&
                               a->has_memory_stacks && !may_be_a_native_pool(a));
    if (!is_split && heap->accounted.verdict == PL_BOUNDED)
        return trend_under_rule(own, RULE_COLLECTOR_SIZING);
    memory->follows = heap;
    if (heap->accounted.verdict == PL_BOUNDED) {
        double room = has_go ? GO_UNTOUCHED : managed_room_in(a, PL_SERIES_RESIDENT_SLACK);
        return trend_cleared(
            own, RULE_MANAGED_LEVEL, memory->peak,
            fmax(rest.hidden_per_hour, room * PL_HOUR_S / a->recording->run.duration_s));
    }
    trend_result result = trend_under_rule(own, RULE_MANAGED);
    result.wait_s = heap->accounted.wait_s;
    return result;
}
