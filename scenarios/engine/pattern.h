/* A script's patterns, matched against lines. */
#pragma once

#include "store/base/os/regex.h"

enum { PATTERN_CACHE_SIZE = 16 };

/* Empty when zeroed. */
typedef struct {
    pattern *slots[PATTERN_CACHE_SIZE];
    size_t next;
} pattern_cache;

pattern *pattern_parse(const char *text, pl_error *err); /* with a message for the script */

/* The pattern is borrowed until the next call. */
const pattern *pattern_cached(pattern_cache *cache, const char *text, pl_error *err);
void pattern_cache_clear(pattern_cache *cache);

/* The first that matches of lines which each end in a line feed. *found leaves that out. */
bool pattern_find_line(const pattern *p, span lines, span *found);
/* Whether it ends as prompts do, so that nobody should wait for the rest of the line. */
bool pattern_is_prompt(const pattern *p);
