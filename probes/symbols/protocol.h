/* Between symbols.c and the reader, which is run as: plateau-symbols PATH BUILD_ID [DEBUG_DIR...]
 *
 * Its standard input holds return addresses, each a uint64_t. Its output is fields that each end in
 * a zero byte, and are empty where unknown: the hint, then for each address the number of its
 * frames, and for each frame, innermost first, its function, file and line. All frames of an
 * address but the last are inlined. */
#pragma once

#include "store/model/profile.h"

#define SYMBOLS_READER "plateau-symbols"
enum { SYMBOLS_MAX_CPU_S = 300 };
enum { SYMBOLS_MODULE_FD = 3 }; /* on Linux: the module's file, or /dev/null */

/* Gives the locations their frames. Returns the hint, which the caller frees, or NULL. */
char *symbols_parse_answer(const char *answer, size_t size, pl_location *locations, size_t count);
