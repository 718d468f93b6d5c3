/* Weigh: lost or held. What is lost will never be freed. What is held looks exactly like a cache
 * that has yet to fill, so it is a leak only once it has passed the floor. */
#include <math.h>
#include <string.h>

#include "report/findings/steps.h"
#include "report/stacks/holding.h"

trend_result held_until_floor(const analysis *a, const trend_result *leak, double growth)
{
    trend_result result = trend_under_rule(leak, RULE_HELD);
    result.wait_s =
        (a->recording->criteria.min_growth_bytes - growth) / leak->rate_per_hour * PL_HOUR_S;
    return result;
}

trend_result weigh_held_suspect(const analysis *a, const suspect *s, trend_result trend)
{
    holding kept = holding_of(a->recording, s);
    double growth = holding_growth(s);
    if (trend.verdict == PL_LEAK && kept == HOLDING_HELD &&
        pl_runtime_of_heap(s->heap) == PL_RUNTIMES &&
        growth < a->recording->criteria.min_growth_bytes)
        return held_until_floor(a, &trend, growth);
    return trend;
}

static bool is_doubted(const suspect *s)
{
    return s->accounted.verdict == PL_LEAK && s->weighed.verdict != PL_LEAK;
}

static bool is_doubted_or_suppressed(const suspect *s)
{
    return is_doubted(s) || suspect_is_suppressed(s);
}

static bool is_contained_or_suppressed(const suspect *s)
{
    return (s->contained && s->accounted.verdict == PL_BOUNDED) || suspect_is_suppressed(s);
}

/* By stack. The caller frees it. */
static bool *stacks_set_aside(const analysis *a, bool (*set_aside)(const suspect *))
{
    bool *aside = pl_alloc(a->recording->profile.stacks.count + 1, sizeof *aside);
    PL_EACH (s, a->found->suspects)
        PL_EACH (stack, s->stacks)
            aside[*stack] = set_aside(s);
    return aside;
}

/* Whether the heap was marked, and none of its stacks but those set aside is still losing blocks.
 */
static bool is_rest_held(const analysis *a, const series_finding *heap,
                         bool (*set_aside)(const suspect *))
{
    const pl_profile *profile = &a->recording->profile;
    PL_AUTO bool *aside = stacks_set_aside(a, set_aside);
    bool losing = false;
    double marked = 0;
    PL_EACH (stack, profile->stacks) {
        marked += pl_runtime_of_heap(stack->heap) == PL_RUNTIMES ? (double)stack->marks.bytes : 0;
        losing |= !aside[stack - profile->stacks.items] &&
                  holding_is_still_losing(a->recording, &stack->marks);
    }
    return !losing && marked > 0 && marked >= heap->last / 2;
}

/* What falls elsewhere in a heap, or the many functions that share a loss, can hide it in the
 * total. So the stacks that are mostly lost must level off together. */
static trend_result weigh_lost_part(analysis *a, const series_finding *heap, trend_result trend)
{
    const pl_profile *profile = &a->recording->profile;
    PL_AUTO stack_list lost = { 0 };
    PL_AUTO bool *aside = stacks_set_aside(a, is_contained_or_suppressed);
    PL_EACH (m, a->stacks.changed) {
        const pl_stack *stack = &profile->stacks.items[m->stack];
        if (!m->suppressed && !aside[m->stack] &&
            2 * stack->marks.lost_bytes > stack->marks.bytes &&
            !strcmp(stack->heap, pl_series_heap(heap->series->name)))
            PL_PUSH(lost, m->stack);
    }
    PL_AUTO pl_readings readings = tally_readings(&a->line, lost);
    trend_input input = analysis_input(a, heap, readings);
    input.wants_sensitivity = false;
    trend_result part = trend_judge(&input);
    if (part.verdict == PL_BOUNDED || !(part.rise > 0 && part.rise >= input.min_growth))
        return trend;
    return trend_under_rule(&part, RULE_LOSING);
}

trend_result weigh_held_heap(analysis *a, const series_finding *heap, trend_result trend,
                             bool without_suppressed)
{
    bool (*set_aside)(const suspect *) = without_suppressed ? is_doubted_or_suppressed : is_doubted;
    PL_EACH (s, a->found->suspects)
        if (trend.verdict == PL_BOUNDED && !s->suppressed && analysis_heap_of(a, s) == heap &&
            (s->weighed.rule == RULE_LOSING || s->weighed.rule == RULE_OUTLIVING))
            return s->weighed;
    if (heap->kind != PL_SERIES_MALLOC || !a->line.moments.count)
        return trend;
    if (trend.verdict == PL_BOUNDED)
        return weigh_lost_part(a, heap, trend);
    if (trend.verdict != PL_LEAK || trend.shape == SHAPE_AT_LIMIT)
        return trend;
    double wait_s = NAN;
    PL_EACH (s, a->found->suspects) {
        if (!findings_holds(heap, s) || s->contained ||
            (without_suppressed && suspect_is_suppressed(s)))
            continue;
        if (s->weighed.verdict == PL_LEAK)
            return trend;
        wait_s = s->weighed.rule == RULE_HELD ? fmin(wait_s, s->weighed.wait_s) : wait_s;
    }
    bool rest_is_held = is_rest_held(a, heap, set_aside);
    if (isnan(wait_s) && !rest_is_held)
        return trend;
    trend_result rest = account_for_heap_without(a, heap, set_aside);
    if (rest.verdict == PL_LEAK &&
        !(rest_is_held && rest.rise < a->recording->criteria.min_growth_bytes))
        return trend;
    if (rest.verdict == PL_UNDECIDED && rest.rise >= a->recording->criteria.min_growth_bytes)
        return rest;
    trend = held_until_floor(a, &trend, rest.rise);
    trend.wait_s = isnan(wait_s) ? trend.wait_s : wait_s;
    return trend;
}
