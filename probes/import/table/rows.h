/* Lines into cells. */
#pragma once

#include <csv.h>
#include <stdint.h>

#include "store/base/buffer.h"
#include "store/base/input.h"
#include "store/base/memory.h"

#define TABLE_MAX_COLUMNS 20000
#define SEPARATOR_BLANKS ' '
#define SEPARATOR_NONE '\n'

/* Cells are trimmed, normalized and without terminal escapes. Empty when zeroed. */
typedef struct {
    pl_buffer text;
    PL_LIST(uint32_t) starts;
    size_t line;
} row;

static inline size_t row_width(const row *r)
{
    return r->starts.count;
}

/* The empty string for a cell that the row lacks. */
static inline const char *row_cell(const row *r, size_t column)
{
    return column < r->starts.count ? r->text.bytes + r->starts.items[column] : "";
}

/* A copy with ordinary spaces and digits, and without terminal escapes. The caller frees it. */
char *row_plain_text(const char *text, size_t size);
void row_add_cell(row *r, const char *text, size_t size);
/* Replaces the row's cells with those of one line. */
void row_split(row *r, const char *line, size_t size, char separator);
/* A comment, or the fence around a pasted table. */
bool row_is_remark(const row *r);
void row_clear(row *r);

typedef struct {
    pl_input *in;
    char separator;
    struct csv_parser csv;
    row row;
    bool complete;
} row_reader;

void row_reader_start(row_reader *reader, pl_input *in, char separator);
/* Reads the next row that is not empty, which may span lines. Sets *next to NULL at the end. */
bool row_reader_next(row_reader *reader, const row **next, pl_error *err);
void row_reader_clear(row_reader *reader);
