/* Lines into rows. Each layout has a reader of its own, which embeds this. */
#pragma once

#include "probes/import/table/layout.h"

#define READER_NEVER_CLOSED "a quotation mark or bracket here is never closed"

typedef struct row_reader row_reader;

struct row_reader {
    /* Appends the rows that the line completes. It may change the line. */
    bool (*take_line)(row_reader *reader, char *line, pl_error *err);
    void (*clear)(row_reader *reader); /* what the embedding reader holds; may be NULL */
    pl_input *in;
    table_layout *layout; /* all but the text reader fill in its names */
    row_list rows;
    line_time time;    /* the latest */
    pl_buffer pending; /* the lines of a row that is not complete yet */
    size_t pending_line;
};

/* Each returns a reader from pl_alloc, in which the caller sets `in` and `layout`. */
row_reader *text_reader_open(void);
row_reader *tool_reader_open(const tool *known);
row_reader *json_reader_open(void);
row_reader *log_reader_open(const import_options *options, table_layout *layout, pl_error *err);

/* Takes over the row, and gives it the latest line's number and time unless it has them. */
static inline void reader_add(row_reader *reader, row r)
{
    r.line = r.line ? r.line : pl_input_line_number(reader->in);
    r.time = *r.time.text ? r.time : reader->time;
    PL_PUSH(reader->rows, r);
}

/* Adds the line to those that are pending. */
static inline void reader_hold(row_reader *reader, const char *line)
{
    if (reader->pending.size)
        pl_buffer_add_text(&reader->pending, "\n");
    else
        reader->pending_line = pl_input_line_number(reader->in);
    pl_buffer_add_text(&reader->pending, line);
}
