/* Lines about what plateau itself is doing. */
#pragma once

#include "store/base/error.h"

typedef struct {
    void (*write)(void *context, const char *line);
    void *context;
} logger;

void log_printf(logger log, const char *format, ...) PL_PRINTF(2);
/* Writes a clean line to standard error, after a prefix. It never waits. */
void log_write(const char *prefix, const char *line);
