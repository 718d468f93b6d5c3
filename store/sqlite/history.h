/* Small summaries of finished runs, which outlive their readings. */
#pragma once

#include "store/sqlite/store.h"

/* The verdict on one series or suspect. Owns its strings. What is unknown is NAN. */
typedef struct {
    char *id;                       /* a series' name or a suspect's id */
    char *heap, *function, *module; /* heap and function are NULL only for a series */
    pl_unit unit;
    pl_verdict verdict;
    bool excused;   /* tolerated, suppressed or contained */
    bool explained; /* a series that only shows another finding's leak once more */
    double rate_per_hour, rate_low, rate_high, rate_per_cycle;
    double ceiling, last;
    double hidden_per_hour; /* of a bounded series: the fastest leak that it could hide */
    double onset_s;
    char *level; /* the one that stands out for a leak, or NULL */
    char *role;  /* NULL unless the run had several */
    /* Of a suspect, or NULL. A call path is a hash of the program's own functions in a stack. */
    char *paths;   /* those of its stacks, each followed by a space */
    char *callers; /* the path to its function's caller, if that is more than one function */
    char *source;  /* foliage.c:41 */
} summary_finding;

/* Owns all that it holds. */
typedef struct {
    pl_run run;
    char *headline; /* NULL if the run has not been judged; all below is then empty */
    char *levels;   /* those loaded, each between two line feeds; NULL if not known */
    pl_verdict verdict;
    bool valid, over_budget;
    pl_exit_status exit_status;
    PL_LIST(summary_finding)
    findings; /* series, with the leading one first; then suspects; role by role */
} run_summary;

typedef PL_LIST(run_summary) run_summaries;

/* A zero field selects everything. */
typedef struct {
    const char *name;
    int64_t before_id;
    double active_since; /* Unix time: runs that were under way then or later */
    int64_t latest;      /* only this many, from the end */
    /* Leave out broken runs without a leak, but for the latest 30 of each name, so that a crash
     * loop does not push all else past `latest`. */
    bool few_broken;
} summary_filter;

bool store_save_summary(store *s, const run_summary *summary, pl_error *err);
bool store_load_summary(store *s, int64_t run_id, run_summary *summary, pl_error *err);
/* Oldest first, those that have not been judged among them. */
bool store_list_summaries(store *s, const summary_filter *filter, run_summaries *summaries,
                          pl_error *err);

/* A few evenly spaced readings of one of a run's series, at a cost that does not grow with its
 * length. None if they have been dropped. */
bool store_load_outline(store *s, int64_t run_id, const summary_finding *series,
                        pl_readings *readings, pl_error *err);

void run_summary_clear(run_summary *summary);
void run_summaries_clear(run_summaries *summaries);
