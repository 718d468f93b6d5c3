/* One spelling for text that looks the same: no-break spaces, full-width digits, split accents. */
#pragma once

/* The caller frees the result. */
char *unicode_normalized(const char *text);
char *unicode_folded(const char *text); /* and without case */
