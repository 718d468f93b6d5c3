/* Account: each call stack beside the others of its heap, and beside the heap's total. */
#include <math.h>
#include <string.h>

#include "report/findings/steps.h"
#include "report/stacks/exchange.h"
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

static bool only_wanders(const analysis *a, const suspect *s)
{
    PL_AUTO stack_list populations = exchange_populations(&a->line, s->stacks);
    double rise, room = exchange_wander(&a->line, populations, s->own.rise_from_s, &rise);
    return !s->sure && s->own.rise <= fmin(room, 2 * rise);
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
    if (only_wanders(a, s))
        return RULE_TURNOVER;
    if (s->own.rule == RULE_DOUBLING && may_be_a_cache_table(a, s))
        return RULE_CACHE_TABLE;
    bool likely = s->curve.count < FEWEST_READINGS; /* else Detect would not have said leak */
    return s->own.verdict != PL_LEAK || s->sure || likely || explains_a_leak(a, heap, s)
               ? RULE_NONE
               : RULE_UNPROVEN;
}

void account_for_stacks(analysis *a)
{
    PL_EACH (s, a->found->suspects) {
        verdict_rule rule = rule_for(a, s);
        s->accounted = rule ? trend_under_rule(&s->own, rule) : s->own;
        if (rule && s->accounted.verdict == PL_BOUNDED)
            PL_EACH (reading, s->curve)
                s->accounted.ceiling = fmax(s->accounted.ceiling, reading->value);
    }
    PL_EACH (series, a->found->series)
        if (series->kind == PL_SERIES_MANAGED_HEAP)
            scale_to_live_heap(a, series);
}
