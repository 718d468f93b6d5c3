/* Appends text from outside so that it stays text, whatever bytes it holds. */
#pragma once

#include "store/base/buffer.h"

void escape_line(pl_buffer *out, const char *text);     /* for a terminal: one line */
void escape_markup(pl_buffer *out, const char *text);   /* HTML or XML, content or attribute */
void escape_markdown(pl_buffer *out, const char *text); /* one line, also in a table */
void escape_csv(pl_buffer *out, const char *text);      /* one cell, never a formula */
