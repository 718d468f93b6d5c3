/* A clone of the current repository in a temporary folder, so that the user's checkout, index and
 * references are never touched. */
#pragma once

#include "daemon/git/git.h"

typedef struct {
    command_runner *runner;
    char *origin;  /* the root of the user's checkout */
    char *scratch; /* a private folder, which holds the next */
    char *root;
} work_tree;

/* Close it even after a failure. */
bool work_tree_open(work_tree *tree, command_runner *runner, pl_error *err);
void work_tree_close(work_tree *tree);

/* The caller frees the texts that these return. They are NULL after a failure. */
char *work_tree_resolve(const work_tree *tree, const char *revision,
                        pl_error *err); /* a full hash */
char *work_tree_describe(const work_tree *tree, const char *commit,
                         pl_error *err); /* on one line */

/* Of a path from the root, or an absolute one within the user's checkout; else NULL. */
char *work_tree_locate(const work_tree *tree, const char *path);

bool work_tree_descends(const work_tree *tree, const char *commit, const char *ancestor);
/* What a build left stays, so that the next need not start afresh. */
bool work_tree_check_out(const work_tree *tree, const char *commit, pl_error *err);
/* The commits that lead to `bad` and to none of `good`, with `bad` itself. Those that would halve
 * them best come first. */
bool work_tree_candidates(const work_tree *tree, const char *bad, const pl_strings *good,
                          pl_strings *commits, pl_error *err);
