#include "store/base/os/log.h"

#include <stdarg.h>

#include "store/base/os/system.h"
#include "store/base/text.h"

void log_printf(logger log, const char *format, ...)
{
    char line[OS_CONSOLE_MAX_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    log.write(log.context, line);
}

void log_write(const char *prefix, const char *line)
{
    PL_AUTO char *clean = pl_text_line(line);
    PL_AUTO char *text =
        pl_format("%s%.*s\n", prefix, (int)pl_text_fit(clean, OS_CONSOLE_MAX_BYTES), clean);
    os_console_write(text);
}
