#include "report/levels/births.h"

#include <math.h>
#include <string.h>

/* The time is cut into parts, whose disagreement gives the error. */
enum { PARTS = 4 };
/* Blocks from this last share of the time may belong to a level that is still loaded or cached. */
#define TOO_YOUNG 0.125

typedef struct {
    double bytes, cycles;
} yield;

typedef struct {
    const pl_recording *recording;
    uint32_t census;
    double from_s, to_s;
    yield yields[STEPS_MAX_KINDS][PARTS];
} survey;

static uint32_t last_census(const pl_profile *profile)
{
    for (size_t i = profile->snapshots.count; i--;)
        if (profile->snapshots.items[i].has_census)
            return (uint32_t)i;
    return PL_NONE;
}

static uint32_t kind_named(const pl_recording *recording, const level_steps *all, const char *name)
{
    PL_EACH (level, all->levels)
        if (*level == PL_NONE ? !name : name && !strcmp(recording->levels.items[*level], name))
            return (uint32_t)(level - all->levels.items);
    return PL_NONE;
}

static double middle(const pl_cycle *cycle)
{
    return (cycle->start_s + cycle->end_s) / 2;
}

static size_t first_cycle_after(const pl_cycles *cycles, double time_s)
{
    size_t low = 0, high = cycles->count;
    while (low < high) {
        size_t at = (low + high) / 2;
        if (middle(&cycles->items[at]) < time_s)
            low = at + 1;
        else
            high = at;
    }
    return low;
}

/* Returns, for each epoch, where its bytes go, or NULL. A cycle counts once, though it may have an
 * epoch for each phase. */
static yield **count_cycles(survey *s, const level_steps *all)
{
    const pl_recording *recording = s->recording;
    const pl_cycles *cycles = &recording->cycles;
    yield **destinations = pl_alloc(recording->profile.epochs.count, sizeof *destinations);
    bool *counted = pl_alloc(cycles->count, sizeof *counted);
    PL_EACH (epoch, recording->profile.epochs) {
        uint32_t kind = kind_named(recording, all, epoch->level);
        if (kind == PL_NONE ||
            !(epoch->from_s >= s->from_s && epoch->from_s <= epoch->to_s && epoch->to_s < s->to_s))
            continue;
        size_t part = (size_t)(PARTS * (epoch->from_s - s->from_s) / (s->to_s - s->from_s));
        yield *y = destinations[epoch - recording->profile.epochs.items] = &s->yields[kind][part];
        for (size_t i = first_cycle_after(cycles, epoch->from_s);
             i < cycles->count && middle(&cycles->items[i]) <= epoch->to_s; i++) {
            if (cycles->items[i].level == all->levels.items[kind] && !counted[i]) {
                counted[i] = true;
                y->cycles++;
            }
        }
    }
    free(counted);
    return destinations;
}

static estimate bytes_per_cycle(const yield *parts, double *freedom)
{
    double bytes = 0, cycles = 0, used = 0, squares = 0;
    for (const yield *part = parts; part < parts + PARTS; part++) {
        bytes += part->bytes;
        cycles += part->cycles;
        used += part->cycles > 0;
    }
    if (used < 2)
        return (estimate){ NAN, NAN };
    for (const yield *part = parts; part < parts + PARTS; part++)
        squares += pow(part->bytes - part->cycles * bytes / cycles, 2);
    *freedom += used - 1;
    return (estimate){ bytes / cycles, sqrt(squares * used / (used - 1)) / cycles };
}

static steps_fit summarise(const survey *s, const level_steps *all)
{
    steps_fit fit = { .separable = true };
    double shares[STEPS_MAX_KINDS] = { 0 };
    PL_EACH (step, all->steps)
        shares[step->kind] += 1 / (double)all->steps.count;
    for (size_t kind = 0; kind < all->levels.count; kind++) {
        estimate left = fit.left_behind[kind] = bytes_per_cycle(s->yields[kind], &fit.freedom);
        fit.per_cycle.value += shares[kind] * left.value;
        fit.per_cycle.error = hypot(fit.per_cycle.error, shares[kind] * left.error);
    }
    fit.fitted = fit.freedom >= PARTS - 1 && !isnan(fit.per_cycle.value);
    return fit;
}

steps_fit births_fit(const levels_input *input, const level_steps *all)
{
    const pl_profile *profile = &input->recording->profile;
    const pl_cycles *cycles = &input->recording->cycles;
    survey s = { .recording = input->recording, .census = last_census(profile) };
    if (s.census == PL_NONE || !all->levels.count || cycles->count <= 2 * all->levels.count)
        return (steps_fit){ 0 };
    double census_s = profile->snapshots.items[s.census].time_s;
    s.from_s = fmax(input->stacks_from_s, cycles->items[all->levels.count - 1].end_s);
    s.to_s = census_s - TOO_YOUNG * (census_s - s.from_s);

    yield **destinations = count_cycles(&s, all);
    PL_EACH (stack, input->stacks)
        PL_EACH (cohort, profile->stacks.items[*stack].cohorts)
            if (cohort->snapshot == s.census && cohort->epoch < profile->epochs.count &&
                destinations[cohort->epoch])
                destinations[cohort->epoch]->bytes += (double)cohort->bytes;
    free(destinations);
    return summarise(&s, all);
}
