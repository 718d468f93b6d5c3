/* Leaks that the user knows of, in LeakSanitizer's syntax: one leak:PATTERN to a line. */
#pragma once

#include "store/model/profile.h"

/* The error names the first line that is wrong. */
bool suppressions_check(const char *text, pl_error *err);

/* The patterns of the lines that are right. text may be NULL. */
pl_strings suppressions_parse(const char *text);

/* Whether one of the patterns is found in a function, source file or module of the location. */
bool suppressions_match(const pl_strings *patterns, const pl_profile *profile,
                        const pl_location *location);
