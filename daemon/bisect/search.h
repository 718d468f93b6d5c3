/* Finds the first commit that has one leak. */
#pragma once

#include "daemon/bisect/trial.h"
#include "report/history/leak_match.h"

typedef enum { COMMIT_SKIPPED, COMMIT_GOOD, COMMIT_BAD } commit_mark;

typedef struct {
    trial tried;
    commit_mark mark;
} bisect_step;

typedef struct {
    PL_LIST(bisect_step *) steps; /* in the order in which they were tried */
    sighting leak;                /* the one that is followed, in the run of `bad` */
    const trial *bad, *good;      /* the earliest known to have it, and the latest known not to */
    pl_strings candidates;        /* for the first bad commit: one, unless skipped ones adjoin it */
} bisect_result;

typedef struct {
    trial_plan trials;
    const char *good, *bad; /* full hashes */
    const char *leak;       /* a function, a suspect's id or a series; NULL for the worst new one */
    void (*progress)(const bisect_step *step);
} bisect_plan;

/* Clear the result even after a failure. */
bool bisect_search(const bisect_plan *plan, bisect_result *result, pl_error *err);
void bisect_result_clear(bisect_result *result);
const char *commit_mark_name(commit_mark mark);
