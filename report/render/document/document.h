/* Headings, paragraphs and tables, written once and set as text, Markdown or HTML. Whatever is
 * passed in is escaped. */
#pragma once

#include "report/render/document/style.h"
#include "store/model/run.h"
#include "store/model/series.h"

typedef enum { TONE_PLAIN, TONE_QUIET, TONE_STRONG, TONE_GOOD, TONE_UNSURE, TONE_BAD } tone;

typedef struct {
    char *text; /* escaped */
    tone tone;
} document_cell;

typedef struct {
    char *title;
    bool numeric;  /* aligned to the right */
    bool optional; /* gives way on a narrow screen */
} document_column;

/* Set the style and leave the rest zeroed. */
typedef struct {
    report_style style;
    pl_buffer out;
    enum { BLOCK_NONE, BLOCK_HEADING, BLOCK_LINE, BLOCK_ITEM, BLOCK_OTHER } last_block;
    size_t headings;
    PL_LIST(document_column) columns; /* of the table under way */
    PL_LIST(document_cell) cells;
} document;

void document_heading(document *d, const char *format, ...) PL_PRINTF(2);
/* Lines that follow each other stay together in text; elsewhere each is a paragraph. */
void document_line(document *d, tone t, const char *format, ...) PL_PRINTF(3);
void document_item(document *d, const char *format, ...) PL_PRINTF(2); /* of a list */
void document_code(document *d, const char *text);                     /* lines as they are */
void document_copyable(document *d, const char *text); /* the same, with a button on a page */
void document_break(document *d);                      /* sets the next line apart */
/* For a page alone. As in html_add, every string is escaped. */
void document_markup(document *d, const char *template, ...) PL_PRINTF(2);
char *document_take(document *d); /* the caller frees it */

/* A table is its columns, then its cells row by row, then document_end_table. A column's title
 * may begin with '~' for optional and then '>' for numeric. Empty columns are left out. */
void document_add_column(document *d, const char *format, ...) PL_PRINTF(2);
void document_add_columns(document *d, const char *titles); /* separated by '|' */
void document_add_cell(document *d, tone t, const char *text);
void document_add_markup_cell(document *d, pl_buffer *markup); /* empties the buffer */
void document_add_sparkline(document *d, tone t, const pl_readings *readings);
void document_end_table(document *d);

tone tone_of_verdict(pl_verdict verdict);
tone tone_of_status(pl_exit_status status);
const char *tone_class(tone t); /* in the style sheet */

/* For the files that implement this header. */
void document_begin_block(document *d, int block);
void document_escape(const document *d, pl_buffer *out, const char *text);
void document_add_toned(document *d, tone t, const char *escaped, size_t size);
