/* A row of cells, and how a line becomes one. */
#pragma once

#include <stdint.h>

#include "store/base/buffer.h"
#include "store/base/memory.h"

#define TABLE_MAX_COLUMNS 20000
#define SEPARATOR_BLANKS ' '
#define SEPARATOR_WIDE_GAPS '\v' /* two blanks or more */
#define SEPARATOR_NONE '\n'
#define ROW_TIME SIZE_MAX /* in place of a column's position */

/* A time as it was written, outside the cells: at the start of a line, or on an earlier one. */
typedef struct {
    char text[64];
} line_time;

/* Cells are trimmed, normalized and without terminal escapes. Empty when zeroed. */
typedef struct {
    pl_buffer text;
    PL_LIST(uint32_t) starts;
    size_t line;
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

/* A copy with ordinary spaces and digits, and without terminal escapes. The caller frees it. */
char *row_plain_text(const char *text, size_t size);
void row_add_cell(row *r, const char *text, size_t size);
/* Replaces the row's cells with those of the text, in which a quoted cell may span lines. */
void row_split(row *r, const char *text, size_t size, char separator);
/* Whether the cell is a number or a time. */
bool cell_is_value(const char *cell);
/* A comment, or the fence around a pasted table. */
bool row_is_remark(const row *r);
void row_clear(row *r);

/* Whether a quoted cell is open at the end of the line, given whether one was at its start. */
bool line_ends_in_quotes(const char *line, char separator, bool in_quotes);
/* Finds a time that starts within so many bytes, and copies it. Returns where it starts, or NULL.
 */
const char *line_find_time(const char *line, size_t within, line_time *time);
/* Whether the line is a time and nothing else, as `date` writes between the rows of a loop. */
bool line_is_time(const char *line, size_t size, line_time *time);
