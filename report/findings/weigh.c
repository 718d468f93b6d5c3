/* Weigh: growth that the program's design deals with, or may yet. */
#include <math.h>

#include "report/findings/steps.h"
#include "report/stacks/garbage.h"
#include "report/stacks/workers.h"
#include "report/stats/thresholds.h"

static bool is_uncollected(const suspect *s)
{
    return s->weighed.rule == RULE_UNCOLLECTED || s->weighed.rule == RULE_COLLECTOR_SIZING;
}

static trend_result weigh_suspect(const analysis *a, const suspect *s, bool awaits_collection)
{
    const series_finding *heap = analysis_heap_of(a, s);
    if (s->accounted.verdict != PL_LEAK)
        return s->accounted;
    if (heap && heap->accounted.rule == RULE_EXCEEDS_RESIDENT)
        return trend_under_rule(&s->accounted, RULE_EXCEEDS_RESIDENT);
    bool garbage =
        awaits_collection && garbage_is_collected(&a->recording->profile, s->stacks.items[0]);
    return garbage ? trend_under_rule(&s->accounted, RULE_UNCOLLECTED)
                   : weigh_managed_suspect(a, s);
}

static trend_result weigh_series(analysis *a, const series_finding *series)
{
    if (series->accounted.verdict != PL_LEAK)
        return weigh_managed_series(a, series);
    verdict_rule garbage = RULE_NONE;
    bool recycles = false;
    PL_EACH (s, a->found->suspects) {
        if (is_uncollected(s) && analysis_heap_of(a, s) == series)
            garbage = s->weighed.rule;
        recycles |= s->contained;
    }
    bool by_itself = series->accounted.rule == series->own.rule;
    verdict_rule rule = RULE_NONE;
    if (recycles && by_itself && series->own.has_fallen)
        rule = RULE_RECYCLED;
    else if (garbage && account_for_heap_without(a, series, is_uncollected).verdict != PL_LEAK)
        rule = garbage;
    return rule ? analysis_doubt(a, &series->accounted, rule) : weigh_managed_series(a, series);
}

/* A large block has a mapping of its own, so their count is no surer than malloc's heap, or than
 * the heap that it moved to. */
static void weigh_mappings(findings *found)
{
    series_finding *count = (series_finding *)findings_of_kind(found, PL_SERIES_MAPPINGS);
    if (!count || count->weighed.verdict != PL_LEAK)
        return;
    PL_EACH (heap, found->series)
        if ((heap->kind == PL_SERIES_MALLOC || heap->weighed.rule == RULE_DISPLACES) &&
            heap->weighed.verdict == PL_UNDECIDED &&
            count->weighed.rise * MAPPED_BLOCK <= heap->last - heap->first)
            count->weighed = trend_under_rule(&count->weighed, RULE_MAY_GROW);
}

void weigh(analysis *a)
{
    findings *found = a->found;
    a->complete_from_s = programs_complete_from_s(a);
    bool awaits_collection = found->suspects.count && garbage_awaits_collection(&a->line);
    PL_EACH (s, found->suspects) {
        trend_result trend = weigh_lost_suspect(a, s, weigh_suspect(a, s, awaits_collection));
        const series_finding *heap = analysis_heap_of(a, s);
        trend = weigh_joined(a, heap, s->curve, weigh_held_suspect(a, s, trend));
        s->weighed = weigh_left(a, heap, s, trend);
    }
    if (a->line.moments.count)
        workers_add_contained(&a->stacks, found->warm_up_s, &found->suspects);
    PL_EACH (series, found->series) {
        trend_result trend = weigh_held_heap(a, series, weigh_series(a, series), false);
        PL_AUTO pl_readings readings = trend.verdict == PL_LEAK && a->complete_from_s > 0
                                           ? remainder_of(a, series)
                                           : (pl_readings){ 0 };
        series->weighed = weigh_left(a, series, NULL, weigh_joined(a, series, readings, trend));
    }
    PL_EACH (series, found->series)
        if (series->follows && series->accounted.rule != RULE_MANAGED &&
            series->follows->weighed.rule != series->follows->accounted.rule)
            series->weighed = private_following(&series->accounted, &series->follows->weighed);
    weigh_mappings(found);
}
