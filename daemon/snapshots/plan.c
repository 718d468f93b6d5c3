#include "daemon/snapshots/plan.h"

#include <string.h>

enum { SNAPSHOT_PARTS = 96, PERIOD_PARTS = 48, CENSUS_PARTS = 20, FIRST_CENSUS = 4 };

static const double STALE_S = 60; /* what a killed plateau may lose */
/* Each kind of work is free until it has used this much CPU, then held to a share of the time. */
static const double ALLOWANCE_S = 2, SHARE = 0.05;

static bool affordable(const plan_cost *cost, double time_s)
{
    return cost->spent_s < ALLOWANCE_S || pl_pacer_due(&cost->pacer, time_s, SHARE);
}

/* A run without cycles may last hours or seconds. While its work is expensive for the time so far,
 * it is spaced this many times as widely. */
enum { EXPENSIVE_SPACING = 5 };
static const double CHEAP_S = 0.05, CHEAP_SHARE = 0.005;

static unsigned parts_for(const snapshot_plan *plan, const plan_cost *cost, double time_s,
                          unsigned parts)
{
    bool cheap = plan->counts_cycles || cost->spent_s < CHEAP_S + CHEAP_SHARE * time_s;
    return cheap ? parts : parts / EXPENSIVE_SPACING;
}

/* Whether one of this many parts of the run, or of its window, has gone by. */
static bool part_passed(const snapshot_plan *plan, uint64_t tick, double from_s, double time_s,
                        unsigned parts)
{
    return plan->ticks - tick > plan->ticks / parts ||
           (plan->window_s > 0 && time_s - from_s >= plan->window_s / parts);
}

void plan_count_cycles(snapshot_plan *plan)
{
    plan->counts_cycles = true;
    plan->ticks = 0;
    PL_EACH (snapshot, plan->kept)
        snapshot->tick = 0;
}

bool plan_snapshot_due(snapshot_plan *plan, double time_s)
{
    plan->ticks++;
    if (!plan->kept.count)
        return true;
    const planned_snapshot *last = &PL_LAST(plan->kept);
    return affordable(&plan->snapshot_cost, time_s) &&
           (time_s - last->time_s >= STALE_S ||
            part_passed(plan, last->tick, last->time_s, time_s,
                        parts_for(plan, &plan->snapshot_cost, time_s, SNAPSHOT_PARTS)));
}

bool plan_period_over(const snapshot_plan *plan, uint64_t tick, double from_s, double time_s)
{
    return part_passed(plan, tick, from_s, time_s, PERIOD_PARTS);
}

/* Oldest first. */
static size_t list_censuses(const snapshot_plan *plan, planned_snapshot *found[PLAN_CENSUSES + 1])
{
    size_t count = 0;
    PL_EACH (snapshot, plan->kept)
        if (snapshot->has_census && count <= PLAN_CENSUSES)
            found[count++] = snapshot;
    return count;
}

bool plan_census_due(const snapshot_plan *plan, double time_s)
{
    planned_snapshot *censuses[PLAN_CENSUSES + 1];
    size_t count = list_censuses(plan, censuses);
    const planned_snapshot *last = count ? censuses[count - 1] : NULL;
    return plan->ticks >= FIRST_CENSUS && affordable(&plan->census_cost, time_s) &&
           (!last || part_passed(plan, last->tick, last->time_s, time_s,
                                 parts_for(plan, &plan->census_cost, time_s, CENSUS_PARTS)));
}

static uint32_t add(snapshot_plan *plan, planned_snapshot snapshot)
{
    snapshot.number = plan->taken++;
    snapshot.tick = plan->ticks;
    PL_PUSH(plan->kept, snapshot);
    size_t labelled = 0;
    for (size_t i = plan->kept.count; i-- > 0;)
        if (plan->kept.items[i].labelled && ++labelled > PLAN_LABELLED)
            plan->kept.items[i].labelled = false;
    return snapshot.number;
}

/* The run may end at any moment, and then needs a census from about a fifth of it earlier. */
static uint32_t drop_census(snapshot_plan *plan)
{
    enum { PARTS = 7 };
    planned_snapshot *censuses[PLAN_CENSUSES + 1];
    if (list_censuses(plan, censuses) <= PLAN_CENSUSES)
        return PL_NONE;
    bool second_will_do = part_passed(plan, censuses[1]->tick, censuses[1]->time_s,
                                      PL_LAST(plan->kept).time_s, PARTS);
    planned_snapshot *dropped = censuses[second_will_do ? 0 : PLAN_CENSUSES - 1];
    dropped->has_census = false;
    return dropped->number;
}

/* The gap that dropping it would leave. One outside the window hardly counts. */
static double gap_left_by(const snapshot_plan *plan, const planned_snapshot *snapshot)
{
    const planned_snapshot *last = &PL_LAST(plan->kept);
    double gap = (double)(snapshot[1].tick - snapshot[-1].tick);
    if (plan->window_s <= 0 || last->time_s - snapshot->time_s <= plan->window_s)
        return gap;
    return gap * plan->window_s / last->time_s / 8;
}

static uint32_t drop_snapshot(snapshot_plan *plan)
{
    size_t rows = 0, count = 0;
    planned_snapshot *dropped = NULL;
    PL_EACH (snapshot, plan->kept) {
        rows += snapshot->rows;
        count += !snapshot->labelled;
        bool may_go = snapshot > plan->kept.items && snapshot < &PL_LAST(plan->kept) &&
                      !snapshot->labelled && !snapshot->has_census;
        if (may_go && (!dropped || gap_left_by(plan, snapshot) < gap_left_by(plan, dropped)))
            dropped = snapshot;
    }
    if (!dropped || count <= (rows > PLAN_ROWS ? PLAN_FEWEST_SNAPSHOTS : PLAN_SNAPSHOTS))
        return PL_NONE;
    uint32_t number = dropped->number;
    size_t merged = dropped[1].rows + dropped->rows;
    dropped[1].rows = merged < plan->changed_count ? merged : plan->changed_count;
    memmove(dropped, dropped + 1, (size_t)(&PL_LAST(plan->kept) - dropped) * sizeof *dropped);
    plan->kept.count--;
    return number;
}

static void note_changed(snapshot_plan *plan, const store_holdings *changes)
{
    PL_EACH (change, *changes) {
        while (plan->changed.count <= change->stack)
            PL_PUSH(plan->changed, false);
        plan->changed_count += !plan->changed.items[change->stack];
        plan->changed.items[change->stack] = true;
    }
}

void plan_place(snapshot_plan *plan, store_snapshot *batch)
{
    if (plan->taken)
        note_changed(plan, &batch->changes);
    const pl_snapshot *snapshot = batch->added.snapshots.items;
    batch->number = add(plan, (planned_snapshot){ .time_s = snapshot->time_s,
                                                  .rows = batch->changes.count,
                                                  .labelled = snapshot->label,
                                                  .has_census = snapshot->has_census });
    batch->dropped_census = drop_census(plan);
    for (uint32_t number; (number = drop_snapshot(plan)) != PL_NONE;)
        PL_PUSH(batch->thinned, number);
}

void plan_clear(snapshot_plan *plan)
{
    PL_CLEAR(plan->kept);
    PL_CLEAR(plan->changed);
}
