#include "store/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append(pl_error *err, const char *text)
{
    size_t used = strlen(err->message), size = strnlen(text, sizeof err->message - used - 1);
    memcpy(err->message + used, text, size);
    err->message[used + size] = 0;
}

bool pl_fail(pl_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->code = 0;
    return false;
}

bool pl_fail_errno(pl_error *err, int code, const char *attempt, ...)
{
    int used = snprintf(err->message, sizeof err->message, "cannot ");
    va_list arguments;
    va_start(arguments, attempt);
    vsnprintf(err->message + used, sizeof err->message - used, attempt, arguments);
    va_end(arguments);
    append(err, ": ");
    append(err, strerror(code));
    err->code = code;
    return false;
}

bool pl_fail_within(pl_error *err, const char *context, ...)
{
    pl_error cause = *err;
    va_list arguments;
    va_start(arguments, context);
    vsnprintf(err->message, sizeof err->message, context, arguments);
    va_end(arguments);
    append(err, ": ");
    append(err, cause.message);
    return false;
}
