/* When to take a snapshot or a census, and which to drop. Spacing grows with the run and is
 * counted in ticks (cycle ends, or else timer ticks), so that a run of any length and speed has
 * enough. */
#pragma once

#include "store/base/work/pacer.h"
#include "store/sqlite/profile.h"

enum {
    PLAN_SNAPSHOTS = 128,
    PLAN_FEWEST_SNAPSHOTS = 32, /* however many rows they take */
    PLAN_LABELLED = 128,        /* beyond this many, the oldest are thinned like any other */
    PLAN_CENSUSES = 3,
    PLAN_ROWS = 600000,
};

typedef struct {
    uint32_t number;
    uint64_t tick;
    double time_s;
    size_t rows; /* at most */
    bool labelled, has_census;
} planned_snapshot;

/* What one kind of work has cost. */
typedef struct {
    pl_pacer pacer;
    double spent_s;
} plan_cost;

/* Empty when zeroed. */
typedef struct {
    double window_s; /* only this much of the latest time is judged; or 0 */
    uint64_t ticks;
    bool counts_cycles;
    uint32_t taken;
    PL_LIST(planned_snapshot) kept;
    PL_LIST(bool) changed; /* by stack: it has changed since the first snapshot */
    size_t changed_count;
    plan_cost snapshot_cost, census_cost;
} snapshot_plan;

/* The first cycle has ended, so all before it was start-up, however long it took. */
void plan_count_cycles(snapshot_plan *plan);
/* Counts one tick. */
bool plan_snapshot_due(snapshot_plan *plan, double time_s);
bool plan_census_due(const snapshot_plan *plan, double time_s);
/* Whether the period of births that began at this tick and time is long enough. */
bool plan_period_over(const snapshot_plan *plan, uint64_t tick, double from_s, double time_s);

/* Numbers a snapshot that has been taken, and says in it which earlier ones are to go. */
void plan_place(snapshot_plan *plan, store_snapshot *batch);
void plan_clear(snapshot_plan *plan);
