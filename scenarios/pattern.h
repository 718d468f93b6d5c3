/* POSIX extended patterns, matched against lines. */
#pragma once

#include <regex.h>

#include "store/base/memory.h"

enum { PATTERN_CACHE_SIZE = 16 };

/* Bytes that belong to somebody else. */
typedef struct {
    const char *bytes;
    size_t size;
} span;

typedef struct {
    char *text;
    regex_t compiled;
} pattern;

/* Empty when zeroed. */
typedef struct {
    pattern *slots[PATTERN_CACHE_SIZE];
    size_t next;
} pattern_cache;

pattern *pattern_compile(const char *text, pl_error *err);
void pattern_free(pattern *p); /* accepts NULL */

/* The pattern is borrowed until the next call. */
const pattern *pattern_cached(pattern_cache *cache, const char *text, pl_error *err);
void pattern_cache_clear(pattern_cache *cache);

/* groups gets the whole match and then each group; it may be NULL if count is 0. */
bool pattern_matches(const pattern *p, span line, regmatch_t *groups, size_t count);
/* The first that matches of lines which each end in a line feed. *found leaves that out. */
bool pattern_find_line(const pattern *p, span lines, span *found);
/* Whether it ends as prompts do, so that nobody should wait for the rest of the line. */
bool pattern_is_prompt(const pattern *p);
