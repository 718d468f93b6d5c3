/* Between symbols.c and the reader, which is run as: plateau-symbols PATH BUILD_ID [DEBUG_DIR...]
 *
 * Its standard input holds return addresses, each a uint64_t. Its output is fields that each end in
 * a zero byte, and are empty where unknown: the hint, then for each address the number of its
 * frames, and for each frame, innermost first, its function, file and line. All frames of an
 * address but the last are inlined. */
#pragma once

enum { SYMBOLS_MODULE_FD = 3 }; /* the module's file, or /dev/null */
