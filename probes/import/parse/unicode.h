/* One spelling for text that looks the same: no-break spaces, full-width digits, split accents. */
#pragma once

#include <stdbool.h>

/* The caller frees the result. */
char *unicode_normalized(const char *text);
char *unicode_folded(const char *text); /* and without case */
/* Whether --column's text is this name, ignoring case; or, if in_part, occurs in it. */
bool name_matches(const char *name, const char *wanted, bool in_part);
