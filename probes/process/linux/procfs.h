/* Reading the small text files of /proc and /sys. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "store/base/buffer.h"

/* Replaces the contents of text with the file's. On failure errno says why. */
bool procfs_read(int folder_fd, const char *name, pl_buffer *text);

/* The number after `key` at the start of a line, times any unit after it (kB, KiB, MiB). NAN if
 * there is no such line, or a word such as "unlimited" in place of the number. */
double procfs_value(const char *text, const char *key);
/* The same, for a line that older kernels lack: missing is 0. */
double procfs_value_or_zero(const char *text, const char *key);
/* The number that text starts with, in the same way. */
double procfs_quantity(const char *text);
/* The start of the next line, or NULL. */
const char *procfs_next_line(const char *line);

/* Calls visit for each entry whose name is a number. On failure errno says why. */
bool procfs_each_number(int folder_fd, const char *name,
                        void (*visit)(int folder_fd, const char *entry, void *context),
                        void *context);

/* Where an exe link leads, or NULL. The caller frees it. */
char *procfs_executable(int folder_fd, const char *link);

typedef struct {
    char state;
    bool forked; /* it has not called exec since, so it may share pages with its parent */
    int threads;
    uint64_t start_ticks;
    int wait_status; /* of a zombie */
} procfs_stat;

bool procfs_parse_stat(const char *text, procfs_stat *stat);
