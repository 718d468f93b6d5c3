/* Regular expressions in Perl's syntax, on UTF-8. ^ and $ match at every line. Each pattern is
 * compiled once and kept, so use them from one thread. A NULL pattern matches nothing. */
#pragma once

#include <string.h>

#include "store/base/memory.h"

#define REGEX_START_BYTES 512 /* that regex_search_start looks at, however long the text is */

/* A part of the text that was searched. It has no start if its group did not match. */
typedef struct {
    const char *start;
    size_t size;
} regex_span;

/* Each returns NULL, or the match and then its groups, valid until the pattern is used again. */
const regex_span *regex_search(const char *pattern, const char *text);
const regex_span *regex_search_start(const char *pattern, const char *text);
/* For prose: from an offset on, and with the letters of every alphabet in \w and \b. */
const regex_span *regex_search_prose(const char *pattern, const char *text, size_t from);
/* The whole text, in any case. */
const regex_span *regex_match(const char *pattern, const char *text);

/* How many groups a user's pattern has; -1 if it is no regular expression. */
int regex_count_groups(const char *pattern, pl_error *err);
int regex_group_named(const char *pattern, const char *name); /* negative if there is none */
/* How many searches so far have been given up, because they took too long. */
size_t regex_give_ups(void);

static inline regex_span span_of(const char *text)
{
    return (regex_span){ text, text ? strlen(text) : 0 };
}

static inline char *span_copy(regex_span s)
{
    return s.start ? pl_copy(s.start, s.size) : NULL;
}

/* The digits that it starts with; 0 if there are none. */
static inline double span_number(regex_span s)
{
    double value = 0;
    for (size_t i = 0; i < s.size && s.start[i] >= '0' && s.start[i] <= '9'; i++)
        value = 10 * value + (s.start[i] - '0');
    return value;
}
