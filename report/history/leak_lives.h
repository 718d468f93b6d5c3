/* The life of each leak across the runs of one name: first seen, still open, fixed, back again.
 * A run that could not have shown a leak counts for nothing in its life. */
#pragma once

#include "report/history/leak_match.h"

typedef enum { LEAK_NEW, LEAK_RETURNED, LEAK_OPEN, LEAK_FIXED } leak_state;

/* Borrows from the runs. An episode lasts from a run that has the leak to one that clears it. */
typedef struct {
    const summary_finding *finding; /* in `latest` */
    const run_summary *first, *latest;
    const run_summary *since;       /* the first run of the latest episode */
    const run_summary *clear;       /* the last run before that which cleared it, or NULL */
    const run_summary *previous;    /* the last run before that which had it, or NULL */
    const run_summary *fixed;       /* the run that ended the episode, or NULL */
    const run_summary *clear_again; /* the latest run to clear it since */
    const char *earlier_name;       /* of its function, if that has been renamed; or NULL */
    size_t runs_with;               /* in the episode */
    size_t runs_without;            /* that cleared it before it was first seen */
} leak_life;

/* Empty when zeroed. */
typedef struct {
    PL_LIST(leak_life) all;
    PL_LIST(const run_summary *) runs;
} leak_lives;

void leak_lives_add(leak_lives *lives, const run_summary *run); /* oldest first */
void leak_lives_clear(leak_lives *lives);

/* What is news counts from this run on. */
leak_state leak_state_since(const leak_life *life, int64_t run_id);
const char *leak_state_name(leak_state state);
/* It failed its latest run, and was not tolerated or suppressed. */
bool leak_life_is_culprit(const leak_life *life);

/* Of a finding of the run that was added last; or NULL. */
const leak_life *leak_life_of(const leak_lives *lives, const summary_finding *finding);
/* The worst culprit that is new in that run, or back again; or NULL. */
const leak_life *leak_lives_newest(const leak_lives *lives);
/* The open culprit, last seen most lately, that that run neither has nor clears; or NULL. */
const leak_life *leak_lives_untested(const leak_lives *lives);
