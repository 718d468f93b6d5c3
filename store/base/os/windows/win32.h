/* What plateau's Windows code has in common. The manifest makes UTF-8 the code page, so the C
 * runtime and the functions that end in A take plateau's own strings. */
#pragma once

#include <uv.h>

#include "store/base/memory.h"

/* The caller frees these. Paths have forward slashes, as everywhere in plateau and its database. */
wchar_t *win32_wide(const char *text);
char *win32_text(const wchar_t *wide);
char *win32_path(const wchar_t *wide);

/* "cannot <attempt>: <what GetLastError means>" */
bool win32_fail(pl_error *err, const char *attempt, ...) PL_PRINTF(2);
bool win32_check(BOOL succeeded); /* sets errno from GetLastError on failure */
void win32_close(HANDLE handle);  /* accepts NULL and INVALID_HANDLE_VALUE */
double win32_seconds(FILETIME time);
double win32_unix_time(FILETIME time);

SECURITY_ATTRIBUTES *win32_private(void);  /* for this user and the system alone */
bool win32_is_own_process(HANDLE process); /* whether it is this user's */
/* A file that is gone once it is closed, and that a child can inherit. */
HANDLE win32_temporary_file(const void *bytes, size_t size);
