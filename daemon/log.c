#include "daemon/log.h"

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/base/text.h"

enum { MAX_LINE_BYTES = 2048 }; /* a pipe that has room at all has room for this */

void log_say(logger log, const char *format, ...)
{
    char line[MAX_LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    log.write(log.context, line);
}

void log_write(const char *prefix, const char *line)
{
    char *clean = pl_text_line(line);
    struct pollfd out = { STDERR_FILENO, POLLOUT, 0 };
    if (poll(&out, 1, 0) == 1 && out.revents == POLLOUT)
        fprintf(stderr, "%s%.*s\n", prefix, (int)pl_text_fit(clean, MAX_LINE_BYTES), clean);
    free(clean);
}
