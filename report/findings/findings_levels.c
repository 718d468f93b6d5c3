#include "report/findings/findings_levels.h"

#include <math.h>
#include <string.h>

static bool is_leaking_memory(const series_finding *series)
{

    return series->trend.verdict == PL_LEAK && series->series->decides &&
           series->series->unit == PL_UNIT_BYTES;
}

/* Exact bytes tell levels apart better than their echo in resident memory. */
static double weight(const series_finding *series)
{
    return series->trend.rate_per_hour * (series->series->exact ? 2 : 1);
}

static const series_finding *choose_series(const findings *found)
{
    const series_finding *best = NULL;
    PL_EACH (series, found->series)
        if (is_leaking_memory(series) && (!best || weight(series) > weight(best)))
            best = series;
    if (best)
        return best;
    best = findings_series(found, "heap/malloc");
    if (!best || best->samples < TREND_FEWEST_READINGS)
        best = findings_series(found, "process/private");
    if (!best && found->lead && found->lead->series->unit == PL_UNIT_BYTES)
        best = found->lead;
    return best;
}

static double settled_from_s(const trend_result *trend)
{
    return fmax(0, fmax(trend->warm_up_s, trend->onset_s));
}

static bool is_custom(const pl_profile *profile, const char *name)
{
    PL_EACH (heap, profile->heaps)
        if (!strcmp(heap->name, name))
            return heap->custom;
    return false;
}

/* A custom heap lies within another, so the worst leak decides which of the two sorts counts. */
static void add_leaking_stacks(const findings *found, levels_input *input)
{
    const pl_profile *profile = &found->recording->profile;
    const suspect *worst = NULL;
    PL_EACH (s, found->suspects) {
        if (s->verdict != PL_LEAK || !(s->confirmed || input->verdict == PL_LEAK) ||
            !(s->trend.rate_per_cycle > 0))
            continue;
        worst = worst ? worst : s;
        if (is_custom(profile, s->heap) != is_custom(profile, worst->heap))
            continue;
        PL_EACH (stack, s->stacks)
            PL_PUSH(input->stacks, *stack);
        input->stacks_per_cycle += s->trend.rate_per_cycle;
    }
    if (worst)
        input->stacks_from_s = settled_from_s(&worst->trend);
}

bool findings_attribute_levels(findings *found, pl_error *err)
{
    const pl_recording *recording = found->recording;
    const series_finding *chosen = recording->cycles.count ? choose_series(found) : NULL;
    if (!chosen)
        return true;
    pl_readings scratch = { 0 };
    levels_input input = { .recording = recording,
                           .readings =
                               pl_recording_readings(recording, chosen->series, &scratch, err),
                           .from_s = settled_from_s(&chosen->trend),
                           .verdict = chosen->trend.verdict,
                           .exact = chosen->series->exact };
    add_leaking_stacks(found, &input);
    if (input.verdict == PL_LEAK && input.stacks_per_cycle < chosen->trend.rate_per_cycle / 2)
        PL_CLEAR(input.stacks); /* most of the leak is elsewhere */
    bool read = input.readings != NULL;
    if (read)
        found->levels = levels_attribute(&input);
    PL_CLEAR(input.stacks);
    PL_CLEAR(scratch);
    return read;
}
