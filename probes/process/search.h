/* Finds the process that a name or a pid file stands for. */
#pragma once

#include <sys/types.h>

#include "store/base/buffer.h"
#include "store/base/memory.h"

typedef struct {
    pid_t pid, parent;
    bool ours;
    char *title, *program;  /* the kernel's short name; its executable's, or NULL */
    pl_buffer command_line; /* only where the title may have been cut short */
} named_process;

/* Zeroed but for the path. It lists the processes once, however many names are asked for. */
typedef struct {
    const char *proc_path;
    PL_LIST(named_process) processes;
} process_search;

/* By name, or by pid_file if name is NULL. A name stands for the one process that has it and whose
 * parent does not. Returns 0 on failure. */
pid_t process_search_find(process_search *search, const char *name, const char *pid_file,
                          pl_error *err);
void process_search_clear(process_search *search);
