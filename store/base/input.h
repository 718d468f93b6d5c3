/* One input as text. This is the only place where bytes become text: gzip is undone, the encoding
 * becomes UTF-8, and every kind of line end becomes a line feed. */
#pragma once

#include "store/base/buffer.h"

#define PL_INPUT_MAX_LINE_BYTES (4u << 20)
#define PL_INPUT_LINE_TOO_LONG "the line is longer than 4 MiB, the limit"

typedef struct pl_input pl_input;

/* A NULL path is standard input. The encoding is for text without a byte-order mark; NULL means
 * UTF-8, where the user has no --encoding to give. */
pl_input *pl_input_open(const char *path, const char *encoding, pl_error *err);
void pl_input_close(pl_input *in); /* accepts NULL */
/* Closes the file and its buffers until pl_input_resume starts it again from the top. A pipe,
 * which cannot be read twice, stays as it is. */
void pl_input_suspend(pl_input *in);
bool pl_input_resume(pl_input *in, pl_error *err);

const char *pl_input_name(const pl_input *in);
/* The bytes of a binary file are not decoded, and it has no lines. */
bool pl_input_is_binary(const pl_input *in);
/* The first few hundred lines. Valid from opening or resuming until something is read. */
const char *pl_input_head(const pl_input *in);
/* Refuses an input of more than max_bytes, at once where its size is known. */
bool pl_input_limit(pl_input *in, size_t max_bytes, pl_error *err);

/* The next line without trailing spaces, which the caller may change, until the next call. NULL at
 * the end and on failure: pl_input_finished tells which. */
char *pl_input_line(pl_input *in);
/* Appends all that is left. */
bool pl_input_read_all(pl_input *in, pl_buffer *contents, pl_error *err);
bool pl_input_finished(const pl_input *in, pl_error *err);

size_t pl_input_line_number(const pl_input *in);
/* Whether the latest line had no line end. */
bool pl_input_line_is_unterminated(const pl_input *in);
/* "NAME:LINE: message", for the latest line or a given one. Both return false. */
bool pl_input_fail(const pl_input *in, pl_error *err, const char *format, ...) PL_PRINTF(3);
bool pl_input_fail_at(const pl_input *in, size_t line, pl_error *err, const char *format, ...)
    PL_PRINTF(4);
/* "NAME:LINE: expected WHAT, but found 'TEXT'" */
bool pl_input_expected(const pl_input *in, const char *what, const char *text, pl_error *err);
