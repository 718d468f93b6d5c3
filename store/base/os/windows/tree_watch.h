/* Follows the members of a job from a thread of its own, which opens each as it starts: an exit
 * code can only be had through a handle. */
#pragma once

#include "store/base/os/windows/job.h"

typedef struct tree_watch tree_watch;

typedef struct {
    int pid;
    process_exit how;
    bool others_remain; /* the system's helpers aside */
} tree_exit;

/* Takes over the handle of the first process. Sends `wake` after each exit. */
tree_watch *tree_watch_start(HANDLE job, HANDLE first, uv_async_t *wake);
bool tree_watch_next(tree_watch *watch, tree_exit *next);
void tree_watch_finish(tree_watch *watch); /* after the exit with no others remaining */
