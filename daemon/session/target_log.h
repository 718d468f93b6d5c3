/* The target's output: a bounded file, and its last lines in memory. Never waits for the disk. */
#pragma once

#include <stdbool.h>
#include <uv.h>

typedef struct target_log target_log;

/* The file and its folder are made, private, at the first output. With no path there is no file. */
target_log *target_log_open(uv_loop_t *loop, const char *path);
void target_log_add(target_log *log, const char *bytes, size_t size);
/* The last lines as clean text, or NULL if there was no output. The caller frees it. */
char *target_log_tail(const target_log *log);
/* Call once. The loop writes what is left, and frees the log later. */
void target_log_close(target_log *log);
