/* Regular expressions in ICU's syntax, on UTF-8. ^ and $ match at every line. */
#pragma once

#include <stddef.h>

#include "store/base/error.h"

typedef struct regex regex;

/* A part of the text that was searched. It has no start if its group did not match. */
typedef struct {
    const char *start;
    size_t size;
} regex_span;

regex *regex_open(const char *pattern, pl_error *err);
void regex_close(regex *r); /* accepts NULL */
/* Finds the first match in text, which is borrowed; with NULL, the next one. */
bool regex_find(regex *r, const char *text);
/* Whether a search was given up because it took too long. Accepts NULL. */
bool regex_timed_out(const regex *r);
int regex_group_count(const regex *r);
int regex_group_named(const regex *r, const char *name); /* or -1 */
/* Of the latest match. Group 0 is all of it. */
regex_span regex_group(const regex *r, int group);

/* For a single search with one of our own patterns. A NULL pattern matches nothing. */
bool regex_occurs(const char *pattern, const char *text);
