/* Builds one commit and soaks it, with `plateau run` in a process of its own. */
#pragma once

#include "daemon/bisect/work_tree.h"
#include "store/sqlite/history.h"

/* Borrows everything. */
typedef struct {
    const work_tree *tree;
    const char *build, *db_path, *name;
    const char *directory;     /* of the target, within the tree; or NULL */
    const pl_strings *options; /* of `run` */
    const pl_strings *command;
    int64_t cycles; /* one of these two is set, at least */
    double duration_s;
} trial_plan;

typedef struct {
    char *commit;
    char *failure; /* why it tells nothing: it does not build, or its test is broken; or NULL */
    run_summary summary; /* of its latest run, if there was one */
    int stretch;         /* the planned length was multiplied by this */
} trial;

/* False only if plateau itself could not go on. */
bool trial_begin(const trial_plan *plan, const char *commit, trial *t, pl_error *err);
/* Soaks the same build again, for twice as long. */
bool trial_extend(const trial_plan *plan, trial *t, pl_error *err);
void trial_clear(trial *t);
