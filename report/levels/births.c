#include "report/levels/births.h"

#include <math.h>
#include <string.h>

#include "report/stats/thresholds.h"

/* The time is cut into parts, whose disagreement gives the error. */
enum { PARTS = 4 };

typedef struct {
    double bytes, cycles;
    double epochs, fruitful; /* how many there were, and how many of them left a block */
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

/* Returns, for each epoch, where its bytes go, or NULL. A cycle counts once, though it may have an
 * epoch for each phase. */
static yield **count_cycles(survey *s, const level_steps *all)
{
    const pl_recording *recording = s->recording;
    const pl_cycles *cycles = &recording->cycles;
    yield **destinations = pl_alloc(recording->profile.epochs.count, sizeof *destinations);
    PL_AUTO bool *counted = pl_alloc(cycles->count, sizeof *counted);
    PL_EACH (epoch, recording->profile.epochs) {
        uint32_t kind = kind_named(recording, all, epoch->level);
        if (kind == PL_NONE ||
            !(epoch->from_s >= s->from_s && epoch->from_s <= epoch->to_s && epoch->to_s < s->to_s))
            continue;
        size_t part = (size_t)(PARTS * (epoch->from_s - s->from_s) / (s->to_s - s->from_s));
        yield *y = destinations[epoch - recording->profile.epochs.items] = &s->yields[kind][part];
        y->epochs++;
        for (size_t i = PL_PARTITION_POINT(cycle, *cycles, middle(cycle) < epoch->from_s);
             i < cycles->count && middle(&cycles->items[i]) <= epoch->to_s; i++) {
            if (cycles->items[i].level == all->levels.items[kind] && !counted[i]) {
                counted[i] = true;
                y->cycles++;
            }
        }
    }
    return destinations;
}

static estimate bytes_per_cycle(const yield *parts, size_t *dof)
{
    yield all = { 0 };
    double used = 0, squares = 0;
    for (const yield *part = parts; part < parts + PARTS; part++) {
        all = (yield){ all.bytes + part->bytes, all.cycles + part->cycles,
                       all.epochs + part->epochs, all.fruitful + part->fruitful };
        used += part->cycles > 0;
    }
    if (used < 2)
        return (estimate){ NAN, NAN };
    for (const yield *part = parts; part < parts + PARTS; part++)
        squares += pow(part->bytes - part->cycles * all.bytes / all.cycles, 2);
    *dof += (size_t)used - 1;
    /* A few rare losses can fall evenly by luck. */
    double rare = all.fruitful ? all.bytes * all.bytes * (1 / all.fruitful - 1 / all.epochs) : 0;
    double variance = fmax(squares * used / (used - 1), rare);
    return (estimate){ all.bytes / all.cycles, sqrt(variance) / all.cycles };
}

static steps_fit summarise(const survey *s, const level_steps *all)
{
    steps_fit fit = { .separable = true };
    double shares[STEPS_MAX_KINDS] = { 0 };
    PL_EACH (step, all->steps)
        shares[step->kind] += 1 / (double)all->steps.count;
    for (size_t kind = 0; kind < all->levels.count; kind++) {
        estimate left = fit.left_behind[kind] = bytes_per_cycle(s->yields[kind], &fit.dof);
        fit.per_cycle.value += shares[kind] * left.value;
        fit.per_cycle.error = hypot(fit.per_cycle.error, shares[kind] * left.error);
    }
    fit.fitted = fit.dof >= PARTS - 1 && !isnan(fit.per_cycle.value);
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
    /* Younger blocks may belong to a level that is still loaded or cached. */
    s.to_s = census_s - OLD_SHARE * (census_s - s.from_s);

    yield **destinations = count_cycles(&s, all);
    PL_AUTO bool *fruitful = pl_alloc(profile->epochs.count, sizeof *fruitful);
    PL_EACH (stack, input->stacks)
        PL_EACH (born, profile->stacks.items[*stack].cohorts)
            if (born->snapshot == s.census && born->epoch < profile->epochs.count &&
                destinations[born->epoch]) {
                destinations[born->epoch]->bytes += (double)born->bytes;
                destinations[born->epoch]->fruitful += born->bytes && !fruitful[born->epoch];
                fruitful[born->epoch] |= born->bytes > 0;
            }
    free(destinations);
    return summarise(&s, all);
}
