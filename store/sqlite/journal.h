/* How a run drove its target: what a replay needs, and a bounded journal of actions. */
#pragma once

#include "store/model/script.h"
#include "store/model/workload.h"
#include "store/sqlite/recorder.h"

/* The journal keeps this many of a run's first actions, and of its latest. */
enum { JOURNAL_FIRST_ACTIONS = 5000, JOURNAL_LATEST_ACTIONS = 1000 };

typedef struct {
    double time_s;
    int32_t cycle;
    char *kind, *detail;
} journal_entry;

/* Empty when zeroed. */
typedef struct {
    pl_workload workload;
    char *name;
    int64_t cycles; /* with the one in which the run broke off */
    double duration_s;
    PL_LIST(journal_entry) first_actions;
} stored_replay;

bool store_load_replay(store *s, int64_t run_id, stored_replay *replay, pl_error *err);
void stored_replay_clear(stored_replay *replay);

typedef struct journal journal;

/* Records a copy of the workload. Borrows the recorder until journal_close. */
journal *journal_begin(store_recorder *recorder, const pl_workload *w);
void journal_add(journal *j, double time_s, const pl_action *action);
void journal_close(journal *j); /* accepts NULL */
