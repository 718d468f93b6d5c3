/* Markup from a template. It is the one way in which a page is written. */
#pragma once

#include <stdarg.h>

#include "store/base/buffer.h"

/* As printf, but every string is escaped, so only the template itself is markup. It takes %s, %.*s,
 * %d, %zu, %lld, %f and %g, the last two with any precision. */
void html_add(pl_buffer *out, const char *template, ...) PL_PRINTF(2);
void html_add_list(pl_buffer *out, const char *template, va_list arguments);
