/* Symbols of C++ and Rust as their programmers wrote them. */
#pragma once

#include <stdbool.h>

bool is_mangled(const char *symbol); /* accepts NULL */
/* Without the symbol's version, or the suffix of a compiler's copy such as .constprop.0. A symbol
 * that is not mangled stays as it is. The caller frees it. */
char *demangle(const char *symbol);
