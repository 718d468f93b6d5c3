/* A file in which a server has written its process id. */
#pragma once

#include "store/base/error.h"

typedef struct {
    const char *path; /* borrowed */
    int pid;
    double written_at;
} pid_file;

bool pid_file_read(const char *path, pid_file *file, pl_error *err);
/* Returns the id, or 0 unless its process is running and is as old as the file. */
int pid_file_check(const pid_file *file, bool running, double started_at, pl_error *err);
