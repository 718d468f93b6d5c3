/* Failures: a function returns false or NULL and fills its caller's pl_error. */
#pragma once

#include <stdbool.h>

#ifndef PL_PRINTF_DIALECT
#define PL_PRINTF_DIALECT printf
#endif
#define PL_PRINTF(format_at) __attribute__((format(PL_PRINTF_DIALECT, format_at, (format_at) + 1)))

typedef struct {
    int code;           /* an errno value, or 0 */
    char message[1024]; /* one line: the attempt and the cause */
} pl_error;

/* Each fills err and returns false. */
bool pl_fail(pl_error *err, const char *format, ...) PL_PRINTF(2);
/* "cannot <attempt>: <what the code means>" */
bool pl_fail_errno(pl_error *err, int code, const char *attempt, ...) PL_PRINTF(3);
/* "<context>: <the message that err already holds>" */
bool pl_fail_within(pl_error *err, const char *context, ...) PL_PRINTF(2);
