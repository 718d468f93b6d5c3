/* Builds one commit and soaks it, with `plateau run` in a process of its own. */
#pragma once

#include "daemon/bisect/work_tree.h"
#include "store/sqlite/history.h"

#define TRIAL_MOST_STRETCH 8

/* Borrows everything. */
typedef struct {
    const work_tree *tree;
    const char *build, *db_path, *name;
    const char *directory;     /* of the target */
    const pl_strings *options; /* of `run` */
    const pl_strings *command;
    int64_t cycles; /* one of these two is set, at least */
    double duration_s;
    bool has_extension; /* among the options */
} trial_plan;

typedef struct {
    char *commit;
    char *failure; /* why it tells nothing: it does not build, or its test is broken; or NULL */
    run_summary summary; /* of its latest run, if there was one */
    int stretch;         /* how many times the planned length that lasted */
} trial;

/* Soaks it for as long as `like` took, which may be NULL. False only if plateau cannot go on. */
bool trial_begin(const trial_plan *plan, const char *commit, const trial *like, trial *t,
                 pl_error *err);
/* Soaks the same build again, for twice as long: --extend goes by a run's verdict, which another
 * leak may have decided. */
bool trial_extend(const trial_plan *plan, trial *t, pl_error *err);
void trial_clear(trial *t);
