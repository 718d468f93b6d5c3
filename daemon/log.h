/* Lines about plateau's own doings. */
#pragma once

#include "store/base/error.h"

typedef struct {
    void (*write)(void *context, const char *line);
    void *context;
} logger;

void log_say(logger log, const char *format, ...) PL_PRINTF(2);

/* Writes a clean line to standard error, after a prefix. A reader that has stalled loses the line,
 * and never holds up the loop. */
void log_write(const char *prefix, const char *line);
