/* One session in the foreground, from its start to its report: what run, watch and demo share. */
#pragma once

#include "config/file.h"

typedef struct {
    session_config config;
    process_config process;
    char *command_line; /* the shell line that repeats the run */
} foreground_plan;

/* Returns the exit status. */
int foreground_run(const foreground_plan *plan);
