/* A row of cells, and how a line becomes one. */
#pragma once

#include <stdint.h>

#include "probes/import/parse/regex.h"
#include "store/base/buffer.h"

#define TABLE_MAX_COLUMNS 20000
#define SEPARATOR_BLANKS ' '
#define SEPARATOR_WIDE_GAPS '\v' /* two blanks or more */
#define SEPARATOR_NONE '\n'
#define LINE_TIME_WITHIN_BYTES 64 /* a command line, further on, may hold times of its own */
#define ROW_TIME SIZE_MAX         /* in place of a column's position */

/* A time as it was written, outside the cells: at the start of a line, or on an earlier one. */
typedef struct {
    char text[64];
    int day; /* of the month, if the date before the clock is not understood; else 0 */
} line_time;

/* Cells are trimmed, normalized and without terminal escapes. Empty when zeroed. */
typedef struct {
    pl_buffer text;
    PL_LIST(size_t) starts;
    uint32_t line, run;
    line_time time;
} row;

typedef PL_LIST(row) row_list;

static inline size_t row_width(const row *r)
{
    return r->starts.count;
}

/* The empty string for a cell that the row lacks. */
static inline const char *row_cell(const row *r, size_t column)
{
    return column < r->starts.count ? r->text.bytes + r->starts.items[column]
           : column == ROW_TIME     ? r->time.text
                                    : "";
}

/* Empty, or part of a line under the header. */
static inline bool cell_is_rule(const char *cell)
{
    return !cell[strspn(cell, "-=: ")];
}

/* A copy with ordinary spaces and digits, and without terminal escapes. The caller frees it. */
char *row_plain_text(const char *text, size_t size);
void row_push(row *r, const char *text, size_t size); /* which is trimmed and plain already */
void row_add_cell(row *r, const char *text, size_t size);
/* Replaces the row's cells with those of the text, in which a quoted cell may span lines. */
void row_split(row *r, const char *text, size_t size, char separator);
/* The same, with a cell for each match of the pattern. */
void row_split_by(row *r, const char *text, size_t size, const char *pattern);
/* Whether the cell is a number or a time. */
bool cell_is_value(const char *cell);
uint64_t row_values(const row *r); /* which cells are, a bit for each column modulo 64 */
/* A comment, or the fence around a pasted table. */
bool row_is_remark(const row *r);
void row_clear(row *r);

/* Whether a quoted cell is open at the end of the line, given whether one was at its start. */
bool line_ends_in_quotes(const char *line, char separator, bool in_quotes);
/* Copies a time that starts within so many bytes. Returns where it starts, or NULL. */
const char *line_find_time(const char *line, size_t within, line_time *time);
/* Whether the line is a time and nothing else, as `date` writes between the rows of a loop. */
bool line_is_time(const char *line, size_t size, line_time *time);
