/* POSIX extended regular expressions, in which ^ and $ match at each line. */
#pragma once

#include "store/base/memory.h"

enum { REGEX_MAX_GROUPS = 32 };

/* Bytes that belong to somebody else. */
typedef struct {
    const char *bytes;
    size_t size;
} span;

/* Read-only to its users. */
typedef struct {
    char *text;
    size_t groups;
    void *compiled;
} pattern;

pattern *pattern_compile(const char *text, pl_error *err); /* err gets the bare cause */
void pattern_free(pattern *p);                             /* accepts NULL */
/* found gets the whole match and then each group: count in all, up to REGEX_MAX_GROUPS + 1. */
bool pattern_matches(const pattern *p, span text, span *found, size_t count);
