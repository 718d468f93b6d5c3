/* Account: each call stack beside the others of its heap, and beside the heap's total. */
#include <math.h>
#include <string.h>

#include "report/findings/steps.h"
#include "report/stacks/exchange.h"
#include "report/stacks/turnover.h"
#include "report/stats/thresholds.h"

/* The probe ends the series of a heap that it can no longer count. The snapshots go on, and show
 * its stacks standing still whatever they do. */
static bool is_uncounted(const analysis *a, const series_finding *heap)
{
    const series_finding *memory = findings_of_kind(a->found, PL_SERIES_PRIVATE);
    size_t moments = a->line.moments.count;
    return heap && heap->kind != PL_SERIES_MANAGED_HEAP && heap->samples && memory &&
           memory->samples && moments > 1 &&
           PL_LAST(heap->chart).time_s <
               fmin(PL_LAST(memory->chart).time_s, a->line.moments.items[moments - 2].time_s);
}

/* Confirmed growth is never cleared, and is doubted only if it is in size alone. */
static verdict_rule rule_for_turnover(const analysis *a, const suspect *s)
{
    PL_AUTO_OF(turnover) t = turnover_of(&a->line, s->stacks, s->own.rise_from_s,
                                         s->sure ? TURNOVER_TO_DOUBT : TURNOVER_TO_CLEAR);
    if (!turnover_explains(&t, s->own.rise, a->recording->criteria.min_growth_bytes))
        return RULE_NONE;
    bool in_number = s->own.rule == RULE_SURVIVORS || t.by_number >= (s->own.rise - t.filled) / 2;
    return !s->sure ? RULE_TURNOVER : in_number ? RULE_NONE : RULE_WITHIN_CHANCE;
}

/* The probe does not know the blocks that a process inherited at a fork, so misses their end. */
bool replaces_unseen_blocks(const analysis *a, const series_finding *heap,
                            const trend_result *growth)
{
    const series_finding *unseen = findings_of_kind(a->found, PL_SERIES_RESIDENT_UNEXPLAINED);
    if (heap->kind != PL_SERIES_MALLOC || !unseen || !unseen->samples)
        return false;
    size_t at = PL_PARTITION_POINT(reading, unseen->chart, reading->time_s <= growth->rise_from_s);
    double fallen = unseen->chart.items[at - (at > 0)].value - unseen->last;
    return growth->rise >= a->recording->criteria.min_growth_bytes &&
           fabs(fallen - growth->rise) <= (1 - MOST_SHARE) * growth->rise;
}

/* The table of a cache doubles for as long as the cache fills, and then its next step is a long
 * time in becoming overdue. */
static bool may_be_a_cache_table(const analysis *a, const suspect *s)
{
    const pl_reading *jump = &PL_LAST(s->curve);
    while (jump > s->curve.items && jump[-1].value >= jump->value)
        jump--;
    PL_EACH (other, a->found->suspects)
        if (other->own.verdict == PL_BOUNDED && !strcmp(other->heap, s->heap) &&
            other->bytes > s->bytes && other->own.ceiling_at_s >= jump[-1].time_s)
            return true;
    return false;
}

/* Luck picks small stacks out of many, not one that makes up a good part of a heap that leaks. */
static bool explains_a_leak(const analysis *a, const series_finding *heap, const suspect *s)
{
    return heap && heap->own.verdict == PL_LEAK &&
           timeline_gain(a->recording, &s->own) >=
               2 * SMALL_SHARE * timeline_gain(a->recording, &heap->own);
}

static verdict_rule rule_for(const analysis *a, const suspect *s)
{
    const series_finding *heap = analysis_heap_of(a, s);
    if (s->own.verdict == PL_BOUNDED)
        return is_uncounted(a, heap) ? RULE_UNCOUNTED : RULE_NONE;
    if (s->own.rule == RULE_FEW_SNAPSHOTS)
        return RULE_NONE;
    handover taken = exchange_handover(&a->stacks, &a->found->suspects, s);
    if (taken != HANDOVER_NONE)
        return taken == HANDOVER_WHOLE ? RULE_HANDED_OVER : RULE_DISPLACES;
    if (heap && replaces_unseen_blocks(a, heap, &s->own))
        return RULE_DISPLACES;
    verdict_rule wanders = rule_for_turnover(a, s);
    if (wanders)
        return wanders;
    if (s->own.rule == RULE_DOUBLING && may_be_a_cache_table(a, s))
        return RULE_CACHE_TABLE;
    bool likely = s->curve.count < FEWEST_READINGS; /* else Detect would not have said leak */
    return s->own.verdict != PL_LEAK || s->sure || likely || explains_a_leak(a, heap, s)
               ? RULE_NONE
               : RULE_UNPROVEN;
}

/* A heap is read more often than its stacks, and more exactly. Where it leaks, a stack's own curve
 * does not clear it if the heap is level without it, or if it gained late and is only sampled. */
static trend_result beside_leaking_heap(analysis *a, const suspect *s)
{
    const series_finding *heap = analysis_heap_of(a, s);
    if (!heap || heap->own.verdict != PL_LEAK || s->own.verdict == PL_LEAK)
        return s->own;
    PL_AUTO_OF(stack_tally) sum = { 0 };
    curve late = curve_since(tally_stacks(&sum, &a->line, s->stacks).bytes, 0.5);
    trend_result shared = heap->own;
    shared.curve_count = 0;
    if (late.count < 2 || curve_slope(late) < EARLY_SHARE * timeline_gain(a->recording, &shared))
        return s->own;
    if (heap->kind == PL_SERIES_MANAGED_HEAP)
        return s->own.verdict == PL_BOUNDED ? trend_under_rule(&shared, RULE_MAY_GROW) : s->own;
    PL_AUTO_OF(turnover) t =
        turnover_of(&a->line, s->stacks, shared.rise_from_s, TURNOVER_TO_DOUBT);
    if (turnover_explains(&t, t.rise, a->recording->criteria.min_growth_bytes))
        return s->own;
    PL_AUTO pl_readings rest = remainder_of(a, heap);
    remainder_subtract(&rest, s->curve);
    trend_input input = analysis_input(a, heap, rest);
    input.wants_sensitivity = false;
    return trend_judge(&input).rule == RULE_LEVEL ? shared : s->own;
}

void account_for_stacks(analysis *a)
{
    PL_EACH (s, a->found->suspects) {
        verdict_rule rule = rule_for(a, s);
        s->accounted = rule ? trend_under_rule(&s->own, rule) : beside_leaking_heap(a, s);
        if (rule && s->accounted.verdict == PL_BOUNDED)
            PL_EACH (reading, s->curve)
                s->accounted.ceiling = fmax(s->accounted.ceiling, reading->value);
    }
    PL_EACH (series, a->found->series)
        if (series->kind == PL_SERIES_MANAGED_HEAP)
            scale_to_live_heap(a, series);
}
