#include "daemon/git/git.h"

#include <string.h>

char *git_run(command_runner *runner, const char *directory, const char *const *words,
              pl_error *err)
{
    PL_AUTO_OF(pl_strings) command = { 0 };
    pl_strings_add(&command, "git");
    for (const char *const *word = words; *word; word++)
        pl_strings_add(&command, *word);
    command_result result;
    char *output = NULL;
    if (runner_run(runner, (command_request){ &command, .directory = directory }, &result, err)) {
        size_t size = result.out.size;
        if (result.status == 0)
            output = pl_format("%.*s", (int)(size - (size && result.out.bytes[size - 1] == '\n')),
                               result.out.bytes);
        else
            pl_fail(err, "git %s: %.*s", *words, (int)strcspn(result.err.bytes, "\n"),
                    result.err.bytes);
    }
    command_result_clear(&result);
    return output;
}

char *git_revision_of(const char *directory)
{
    command_runner *runner = runner_new(false);
    char *revision = GIT(runner, directory, &(pl_error){ 0 }, "rev-parse", "--verify", "HEAD");
    runner_free(runner);
    return revision;
}
