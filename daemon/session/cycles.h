/* Where a live run stands in its cycles, be they a scenario's or the target's own. No clock: times
 * are the caller's. */
#pragma once

#include "store/model/series.h"

typedef struct {
    char *name;
    uint32_t next; /* or PL_NONE */
} ordered_level;

/* Empty when zeroed. Owns its strings. */
typedef struct {
    bool ready, has_cycles;
    bool self_driven; /* the target calls plateau_cycle */
    bool open;
    int32_t number;      /* the latest begun */
    char *level, *phase; /* or NULL */
    double step_began_s, longest_s;

    /* The order of the levels so far. */
    pl_index numbers;
    PL_LIST(ordered_level) levels;
    uint32_t latest;
    size_t confirmed; /* how often a level was followed by the same one as before */
    bool irregular;
} cycle_tracker;

int32_t cycles_under_way(const cycle_tracker *c); /* or PL_NO_CYCLE */
/* " in cycle 12, level swamp, phase load"; empty if there are no cycles. The caller frees it. */
char *cycles_place(const cycle_tracker *c);
void cycles_set_ready(cycle_tracker *c, bool scripted, double now_s);
void cycles_begin(cycle_tracker *c, int32_t number, double now_s);
void cycles_end(cycle_tracker *c, double now_s);

/* Counts a cycle that the target has ended by itself, unless it is not ready or a script counts. */
bool cycles_accept_call(cycle_tracker *c, const char *level);
/* Such a target names a level only at its end, too late for the blocks that were born in it. This
 * takes that level, and predicts the next; NULL unless the order has always been the same. */
const char *cycles_predict_level(cycle_tracker *c, const char *ended);
void cycles_clear(cycle_tracker *c);
