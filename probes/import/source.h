/* One input as text. This is the only place where bytes become text: gzip is undone, the encoding
 * becomes UTF-8, and every kind of line end becomes a line feed. */
#pragma once

#include "store/base/memory.h"

#define SOURCE_MAX_LINE_BYTES (4u << 20)
#define SOURCE_LINE_TOO_LONG "the line is longer than 4 MiB, the limit"

typedef struct source source;
typedef PL_LIST(source *) source_list;

/* "-" is standard input. The encoding, UTF-8 if NULL, is for text without a byte-order mark. */
source *source_open(const char *path, const char *encoding, pl_error *err);
void source_close(source *in); /* accepts NULL */
/* Lets go of the file and its buffers until source_resume starts it again from the top. A pipe,
 * which cannot be read twice, stays as it is. */
void source_park(source *in);
bool source_resume(source *in, pl_error *err);

const char *source_name(const source *in);
/* The first few hundred lines. Valid from opening or resuming until something is read. */
const char *source_head(const source *in);
/* Refuses an input of more than max_bytes, at once where its size is known. */
bool source_limit(source *in, size_t max_bytes, pl_error *err);

/* The next line without trailing spaces, which the caller may change, until the next call. NULL at
 * the end and on failure: source_finished tells which. */
char *source_line(source *in);
/* Text without regard to lines. Returns 0 where source_line returns NULL. */
size_t source_read(source *in, char *text, size_t capacity);
bool source_finished(const source *in, pl_error *err);

size_t source_line_number(const source *in);
/* Whether the latest line had no line end. */
bool source_line_is_open(const source *in);
/* "NAME:LINE: message", for the latest line or a given one. Both return false. */
bool source_fail(const source *in, pl_error *err, const char *format, ...) PL_PRINTF(3);
bool source_fail_at(const source *in, size_t line, pl_error *err, const char *format, ...)
    PL_PRINTF(4);
/* "NAME:LINE: expected WHAT, but found 'TEXT'" */
bool source_expected(const source *in, const char *what, const char *text, pl_error *err);
