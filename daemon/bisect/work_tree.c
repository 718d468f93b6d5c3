#include "daemon/bisect/work_tree.h"

#include <string.h>

#include "store/base/os/files.h"

static bool succeeded(char *output)
{
    free(output);
    return output != NULL;
}

static void add_first_words(pl_strings *words, char *lines)
{
    for (char *rest, *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        PL_PUSH(*words, pl_format("%.*s", (int)strcspn(line, " "), line));
}

/* Under a git hook, these would point every command in the clone back at the user's repository. */
static bool forget_repository(const work_tree *tree, pl_error *err)
{
    char *lines = GIT(tree->runner, NULL, err, "rev-parse", "--local-env-vars");
    PL_AUTO_OF(pl_strings) names = { 0 };
    if (lines)
        add_first_words(&names, lines);
    PL_EACH (name, names)
        uv_os_unsetenv(*name);
    return succeeded(lines);
}

bool work_tree_open(work_tree *tree, command_runner *runner, pl_error *err)
{
    *tree = (work_tree){ runner, .origin = GIT(runner, NULL, err, "rev-parse", "--show-toplevel") };
    if (!tree->origin || !forget_repository(tree, err) ||
        !(tree->scratch = os_make_temporary_folder(err)))
        return false;
    tree->root = pl_format("%s/tree", tree->scratch);
    return succeeded(GIT(runner, NULL, err, "clone", "--quiet", "--shared", "--no-checkout", "--",
                         tree->origin, tree->root));
}

void work_tree_close(work_tree *tree)
{
    if (tree->scratch)
        os_remove_tree(tree->scratch);
    free(tree->root);
    free(tree->scratch);
    free(tree->origin);
}

char *work_tree_resolve(const work_tree *tree, const char *revision, pl_error *err)
{
    PL_AUTO char *wanted = pl_format("%s^{commit}", revision);
    char *commit =
        GIT(tree->runner, tree->origin, err, "rev-parse", "--verify", "--end-of-options", wanted);
    if (!commit)
        pl_fail(err, "'%s' is not a commit of %s", revision, tree->origin);
    return commit;
}

char *work_tree_describe(const work_tree *tree, const char *commit, pl_error *err)
{
    return GIT(tree->runner, tree->root, err, "log", "-1", "--no-show-signature",
               "--format=%h %s (%an, %as)", commit, "--");
}

char *work_tree_locate(const work_tree *tree, const char *path)
{
    if (!os_is_absolute(path))
        return pl_format("%s/%s", tree->root, path);
    /* The checkout may be reached through a link, and what is built may not be there yet. */
    PL_AUTO char *origin = os_real_path(tree->origin), *start = pl_strdup(path);
    for (size_t end = 1; origin && end <= strlen(path); end++) {
        if (!strchr("/\\", path[end]))
            continue;
        start[end] = 0;
        PL_AUTO char *real = os_real_path(start);
        if (real && !strcmp(real, origin))
            return pl_format("%s%s", tree->root, path + end);
        start[end] = path[end];
    }
    return NULL;
}

bool work_tree_descends(const work_tree *tree, const char *commit, const char *ancestor)
{
    return succeeded(GIT(tree->runner, tree->root, &(pl_error){ 0 }, "merge-base", "--is-ancestor",
                         ancestor, commit));
}

bool work_tree_check_out(const work_tree *tree, const char *commit, pl_error *err)
{
    return succeeded(GIT(tree->runner, tree->root, err, "checkout", "--quiet", "--force",
                         "--detach", commit, "--"));
}

bool work_tree_candidates(const work_tree *tree, const char *bad, const pl_strings *good,
                          pl_strings *commits, pl_error *err)
{
    PL_AUTO PL_LIST(const char *) words = { 0 };
    const char *const start[] = { "rev-list", "--bisect-all", bad, "--not" };
    for (size_t i = 0; i < PL_COUNT(start); i++)
        PL_PUSH(words, start[i]);
    PL_EACH (commit, *good)
        PL_PUSH(words, *commit);
    PL_PUSH(words, "--");
    PL_PUSH(words, NULL);
    char *lines = git_run(tree->runner, tree->root, words.items, err);
    if (lines)
        add_first_words(commits, lines);
    return succeeded(lines);
}
