/* Finds the process that a name or a pid file stands for. */
#pragma once

#include "store/base/memory.h"

/* Empty when zeroed. It lists the processes once, however many names are asked for. */
typedef struct {
    PL_LIST(struct named_process) processes;
} process_search;

/* By name, or by pid_path if name is NULL. A name stands for the one process that has it and whose
 * parent does not. Returns 0 on failure. */
int process_search_find(process_search *search, const char *name, const char *pid_path,
                        pl_error *err);
void process_search_clear(process_search *search);
