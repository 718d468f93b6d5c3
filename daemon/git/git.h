/* Asks git about a repository. */
#pragma once

#include "store/base/work/runner.h"

/* Runs `git WORD...` in the directory. Returns its output without the last line end, which the
 * caller frees; or NULL. */
char *git_run(command_runner *runner, const char *directory, const char *const *words,
              pl_error *err);
#define GIT(runner, directory, err, ...) \
    git_run(runner, directory, (const char *const[]){ __VA_ARGS__, NULL }, err)

/* The commit that is checked out there, which the caller frees; NULL outside a repository, or
 * without git. */
char *git_revision_of(const char *directory);
