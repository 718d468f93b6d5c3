/* Text from outside: names, the target's output, what the user typed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "store/base/buffer.h"

#ifndef PL_PATH_SEPARATORS
#define PL_PATH_SEPARATORS "/"
#endif

/* Copies of any bytes that are safe to show and to encode: valid UTF-8 (U+FFFD for what was not),
 * without terminal escapes, control characters or direction overrides. The caller frees them. */
char *pl_text_line(const char *text);                /* line ends and tabs become spaces */
char *pl_text_block(const char *bytes, size_t size); /* line feeds and tabs stay */

/* The columns that clean text takes on a terminal. */
size_t pl_text_width(const char *text);
/* How much of clean text fits into max_bytes without splitting a character. */
size_t pl_text_fit(const char *text, size_t max_bytes);

bool pl_starts_with(const char *text, const char *prefix);
bool pl_ends_with(const char *text, const char *suffix);
const char *pl_file_name(const char *path);
/* Appends word so that a POSIX shell reads it back as one word. */
void pl_add_shell_word(pl_buffer *buffer, const char *word);
/* Insertions, deletions and changes between two short words, for "did you mean". */
size_t pl_edit_distance(const char *a, const char *b);
/* The position of name among names, or -1. */
int pl_name_position(const char *name, const char *const *names, size_t count);
