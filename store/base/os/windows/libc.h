/* What glibc has and the Windows C runtime lacks. The build includes this in each of plateau's
 * files. */
#pragma once

#include <stddef.h>

#ifndef __clang__
#define PL_PRINTF_DIALECT gnu_printf /* to GCC, plain printf is that of msvcrt.dll */
#endif
#define PL_PATH_SEPARATORS "/\\"

void *memmem(const void *bytes, size_t size, const void *part, size_t part_size);
void *memrchr(const void *bytes, int wanted, size_t size);
char *strsep(char **rest, const char *separators);
