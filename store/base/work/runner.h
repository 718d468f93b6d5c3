/* Runs commands one after another, and waits for each. */
#pragma once

#include "store/base/os/spawn.h"

typedef struct command_runner command_runner;

/* Give words or a shell line. */
typedef struct {
    const pl_strings *words;
    const char *shell_line;
    const char *directory; /* or NULL */
} command_request;

/* Both texts are always set. Of a long output, only the end is kept. */
typedef struct {
    int status;
    pl_buffer out, err;
} command_result;

/* An interruptible one takes over Ctrl-C, which ends the command under way and refuses the rest. */
command_runner *runner_new(bool interruptible);
/* False if it could not be started, or was interrupted. Clear the result in any case. */
bool runner_run(command_runner *r, command_request request, command_result *result, pl_error *err);
void command_result_clear(command_result *result);
void runner_free(command_runner *r);
