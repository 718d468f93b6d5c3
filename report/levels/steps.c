#include "report/levels/steps.h"

#include <string.h>

#include "report/stats/thresholds.h"
#include "store/model/script.h"

enum { MOST_STEPS = 20000, STEP_BUDGET = 40000000 };

typedef struct {
    uint32_t slot;
    size_t steps;
} slot_count;

/* Until they become kinds, steps hold slots: a level's number, or one past them all for none. */
static uint32_t slot_of(const pl_recording *recording, const pl_cycle *cycle)
{
    return PL_MIN(cycle->level, (uint32_t)recording->levels.count);
}

static void collect_slots(const pl_recording *recording, const pl_readings *readings, double from_s,
                          uint32_t idle, level_steps *all)
{
    PL_AUTO bool *seen = pl_alloc(recording->levels.count + 1, sizeof *seen);
    const pl_reading *before = NULL;
    uint32_t loaded = PL_NONE;
    size_t at = 0;
    bool follows = false;
    PL_EACH (cycle, recording->cycles) {
        while (at < readings->count &&
               (!readings->items[at].ends_cycle || readings->items[at].cycle < cycle->number))
            at++;
        const pl_reading *end = at < readings->count ? &readings->items[at] : NULL;
        if (end && end->cycle != cycle->number)
            end = NULL;
        uint32_t slot = slot_of(recording, cycle), unloaded = loaded;
        if (slot != idle || loaded == PL_NONE)
            loaded = slot;
        bool usable = end && before && before->cycle == end->cycle - 1 &&
                      before->time_s >= from_s && seen[slot];
        if (usable)
            PL_PUSH(all->steps,
                    (level_step){ end->value - before->value, end->time_s - before->time_s, slot,
                                  loaded, unloaded, follows });
        follows = usable;
        seen[slot] = true;
        before = end;
    }
}

static int most_steps_first(const void *a, const void *b)
{
    const slot_count *x = a, *y = b;
    return x->steps != y->steps ? PL_ORDER(y->steps, x->steps) : PL_ORDER(x->slot, y->slot);
}

/* Fills all->levels, and returns the kind of each slot. */
static uint32_t *choose_kinds(level_steps *all, size_t slots)
{
    PL_AUTO slot_count *counts_by_slot = pl_alloc(slots, sizeof *counts_by_slot);
    uint32_t *kinds = pl_alloc(slots, sizeof *kinds);
    for (uint32_t slot = 0; slot < slots; slot++) {
        counts_by_slot[slot].slot = slot;
        kinds[slot] = PL_NONE;
    }
    PL_EACH (step, all->steps)
        counts_by_slot[step->kind].steps++;
    qsort(counts_by_slot, slots, sizeof *counts_by_slot, most_steps_first);
    for (uint32_t i = 0;
         i < PL_MIN(slots, STEPS_MAX_KINDS) && counts_by_slot[i].steps >= FEWEST_VISITS; i++) {
        kinds[counts_by_slot[i].slot] = i;
        PL_PUSH(all->levels,
                counts_by_slot[i].slot == slots - 1 ? PL_NONE : counts_by_slot[i].slot);
    }
    return kinds;
}

static void keep_steps_between_kinds(level_steps *all, const uint32_t *kinds)
{
    /* A fit costs the square of its columns, two to a kind, for each step. */
    size_t columns = 2 * all->levels.count + 1, kept = 0;
    size_t most = PL_MIN(MOST_STEPS, STEP_BUDGET / (columns * columns) + 5 * columns);
    bool kept_previous = false;
    for (size_t i = all->steps.count - PL_MIN(all->steps.count, most); i < all->steps.count; i++) {
        level_step step = all->steps.items[i];
        step.kind = kinds[step.kind];
        step.loaded = kinds[step.loaded];
        step.unloaded = kinds[step.unloaded];
        step.follows = step.follows && kept_previous;
        kept_previous = step.kind != PL_NONE && step.loaded != PL_NONE && step.unloaded != PL_NONE;
        if (kept_previous)
            all->steps.items[kept++] = step;
    }
    all->steps.count = kept;
}

level_steps steps_collect(const pl_recording *recording, const pl_readings *readings, double from_s)
{
    uint32_t idle = PL_NONE;
    for (uint32_t level = 0; level < recording->levels.count; level++)
        if (!strcmp(recording->levels.items[level], PL_IDLE_LEVEL))
            idle = level;
    level_steps all = { 0 };
    collect_slots(recording, readings, from_s, idle, &all);
    PL_AUTO uint32_t *kinds = choose_kinds(&all, recording->levels.count + 1);
    keep_steps_between_kinds(&all, kinds);
    all.idle = idle == PL_NONE ? PL_NONE : kinds[idle];
    return all;
}

void steps_clear(level_steps *all)
{
    PL_CLEAR(all->steps);
    PL_CLEAR(all->levels);
}
