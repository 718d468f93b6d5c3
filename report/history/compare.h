/* What got better or worse from one run to another. */
#pragma once

#include "store/sqlite/history.h"

/* Worst first. */
typedef enum {
    CHANGE_NEW,
    CHANGE_FASTER,
    CHANGE_HIGHER,  /* of a ceiling, as is lower */
    CHANGE_SAME,    /* it leaks in both, at rates that cannot be told apart */
    CHANGE_UNCLEAR, /* it leaks in one, and the other could not tell */
    CHANGE_SLOWER,
    CHANGE_LOWER,
    CHANGE_FIXED,
} change_kind;

typedef struct {
    change_kind kind;
    const summary_finding *before, *after; /* one may be NULL */
} change;

/* Borrows from the two summaries. */
typedef struct {
    const run_summary *before, *after;
    bool per_cycle; /* both ran in cycles, so rates compare per cycle, whatever the pace */
    PL_LIST(change) changes;
} comparison;

comparison compare_runs(const run_summary *before, const run_summary *after);
void comparison_clear(comparison *c);

/* The rate that is compared: per cycle, else per hour. NAN for NULL. */
double comparison_rate(const comparison *c, const summary_finding *finding);
const char *change_name(change_kind kind);
