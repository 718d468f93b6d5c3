/* Many runs, gathered by their session's name, with the lives of their leaks. */
#pragma once

#include "report/history/leak_lives.h"

typedef struct {
    const char *name;
    PL_LIST(const run_summary *) runs; /* those that were selected, oldest first */
    run_summaries earlier;
    leak_lives leaks;
} session_history;

typedef struct {
    run_summaries runs;                /* oldest first */
    PL_LIST(bool) has_new_leak;        /* for each run */
    PL_LIST(session_history) sessions; /* those that need action first */
    double since;                      /* Unix time, or 0 */
} digest;

typedef enum {
    DIGEST_LIST,     /* the runs alone, each of them judged */
    DIGEST_SESSIONS, /* also the sessions, and what went before in each */
    DIGEST_STORED,   /* the sessions, from the selected runs' stored summaries alone */
} digest_depth;

/* Fills a zeroed digest. Clear it even after a failure. */
bool digest_load(store *s, const summary_filter *filter, digest_depth depth, digest *out,
                 pl_error *err);
void digest_clear(digest *d);

/* News is what happened in the selected runs. A leak that was fixed before them is left out. */
typedef PL_LIST(const leak_life *) leak_list;
leak_list session_leaks(const session_history *session); /* the most pressing first */
leak_state session_leak_state(const session_history *session, const leak_life *life);
