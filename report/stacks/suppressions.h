/* Leaks that the user knows of, one to a line: LeakSanitizer's leak:PATTERN, or site: or holder:.
 */
#pragma once

#include "store/model/recording.h"

/* The error names the first line that is wrong. */
bool suppressions_check(const char *text, pl_error *err);

typedef struct {
    pl_strings leaks, sites, holders;
} suppression_patterns;

/* The patterns of the lines that are right. text may be NULL. */
suppression_patterns suppressions_parse(const char *text);
void suppressions_clear(suppression_patterns *patterns);

/* Whether a site: names the function of this frame. */
bool suppressions_match_site(const suppression_patterns *patterns, const pl_shown_frame *frame);
/* Whether the holder: lines name what keeps nearly all that a stack has gained. */
bool suppressions_match_marks(const suppression_patterns *patterns, const pl_recording *recording,
                              const pl_stack *stack);

/* Whether one of the patterns is found in a function, source file or module of the location. */
bool suppressions_match(const pl_strings *patterns, const pl_profile *profile,
                        const pl_location *location);
