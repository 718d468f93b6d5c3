/* How a run drove its target: what a replay needs, and a bounded journal of actions. */
#pragma once

#include "store/model/script.h"
#include "store/sqlite/recorder.h"

/* The journal keeps this many of a run's first actions, and of its latest. */
enum { JOURNAL_FIRST_ACTIONS = 5000, JOURNAL_LATEST_ACTIONS = 1000 };

/* Empty when zeroed. Any string may be NULL. */
typedef struct {
    pl_script script;
    char *ready, *send, *expect, *fail, *cycle_command, *directory;
    pl_strings command, environment, levels;
    double hold_s, timeout_s;
    bool pty;
} stored_drive;

typedef struct {
    double time_s;
    int32_t cycle;
    char *kind, *detail;
} journal_entry;

/* Empty when zeroed. */
typedef struct {
    stored_drive drive;
    int64_t cycles; /* with the one in which the run broke off */
    double duration_s;
    PL_LIST(journal_entry) first_actions;
} stored_replay;

bool store_load_replay(store *s, int64_t run_id, stored_replay *replay, pl_error *err);
void stored_replay_clear(stored_replay *replay);

typedef struct journal journal;

/* Records a copy of drive. Borrows the recorder until journal_close. */
journal *journal_begin(store_recorder *recorder, const stored_drive *drive);
void journal_add(journal *j, double time_s, const pl_action *action);
void journal_close(journal *j); /* accepts NULL */
