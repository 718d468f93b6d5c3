/* The output of a session's programs: a bounded file, which is never waited for, and last lines. */
#pragma once

#include <uv.h>

#include "store/base/buffer.h"

typedef struct target_log target_log;

target_log *target_log_open(uv_loop_t *loop);
/* The file and its folder are made, private, at the first output. With no path there is no file. */
void target_log_set_path(target_log *log, const char *path);
void target_log_add(target_log *log, const char *bytes, size_t size);
/* Call once. The loop writes what is left, and frees the log later. */
void target_log_close(target_log *log);

void output_tail_add(pl_buffer *tail, const char *bytes, size_t size);
/* The last lines as clean text, or NULL if there was no output. The caller frees it. */
char *output_tail_text(const pl_buffer *tail);
