/* Which levels leave memory behind: of all that leaks, and of the one leak in the headline. */
#include <math.h>
#include <string.h>

#include "report/findings/steps.h"
#include "report/stats/thresholds.h"

static const series_finding *series_to_attribute(const findings *found)
{
    const series_finding *best = found->lead;
    if (best && best->trend.verdict == PL_LEAK && best->series->decides &&
        best->series->unit == PL_UNIT_BYTES)
        return best;
    best = findings_of_kind(found, PL_SERIES_MALLOC);
    if (!best || best->samples < FEWEST_READINGS)
        best = findings_of_kind(found, PL_SERIES_PRIVATE);
    return best || !found->lead || found->lead->series->unit != PL_UNIT_BYTES ? best : found->lead;
}

static double settled_from_s(const trend_result *trend)
{
    return fmax(0, fmax(trend->warm_up_s, trend->onset_s));
}

static bool is_custom(const analysis *a, const suspect *s)
{
    const series_finding *heap = analysis_heap_of(a, s);
    return heap && heap->kind == PL_SERIES_CUSTOM_HEAP;
}

static void add_stacks(levels_input *input, const suspect *s)
{
    if (!input->stacks.count)
        input->stacks_from_s = settled_from_s(&s->trend);
    PL_EACH (stack, s->stacks)
        PL_PUSH(input->stacks, *stack);
    input->stacks_per_cycle += s->trend.rate_per_cycle;
}

/* A custom heap lies within another, so the worst leak decides which of the two sorts counts. */
static void add_leaking_stacks(const analysis *a, levels_input *input)
{
    const suspect *worst = NULL;
    PL_EACH (s, a->found->suspects) {
        if (s->trend.verdict != PL_LEAK || s->contained || s->unit != PL_UNIT_BYTES ||
            !(s->confirmed || input->verdict == PL_LEAK) || !(s->trend.rate_per_cycle > 0))
            continue;
        worst = worst ? worst : s;
        if (is_custom(a, s) == is_custom(a, worst))
            add_stacks(input, s);
    }
}

void attribute_levels(analysis *a)
{
    findings *found = a->found;
    const series_finding *chosen = a->recording->cycles.count ? series_to_attribute(found) : NULL;
    if (!chosen)
        return;
    pl_readings readings = analysis_readings(a, chosen);
    const levels_input of_series = { a->recording, &readings, settled_from_s(&chosen->trend),
                                     chosen->trend.verdict, .exact = chosen->series->exact };
    levels_input input = of_series;
    add_leaking_stacks(a, &input);
    if (input.verdict == PL_LEAK && input.stacks_per_cycle < chosen->trend.rate_per_cycle / 2)
        PL_CLEAR(input.stacks); /* most of the leak is elsewhere */
    found->levels = levels_attribute(&input);
    PL_CLEAR(input.stacks);

    /* The series speaks for the culprit only if that is nearly all of its growth. */
    const suspect *culprit = found->culprit;
    input = of_series;
    if (culprit && !(culprit->trend.rate_per_cycle >= SURE_PACE * chosen->trend.rate_per_cycle))
        input.verdict = PL_UNDECIDED;
    if (culprit && culprit->unit == PL_UNIT_BYTES)
        add_stacks(&input, culprit);
    if (chosen == found->lead)
        found->culprit_levels = levels_attribute(&input);
    PL_CLEAR(input.stacks);
}
