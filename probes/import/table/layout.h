/* How a file's readings are laid out, found from its first lines. */
#pragma once

#include "probes/import/recording/importer.h"
#include "probes/import/table/rows.h"
#include "probes/import/table/tools.h"

typedef enum { LAYOUT_TEXT, LAYOUT_TOOL, LAYOUT_JSON, LAYOUT_LOG } layout_kind;

typedef struct {
    layout_kind kind;
    const tool *tool; /* or NULL */
    const char *unit; /* of the tool's bare sizes, or NULL */
    char separator;
    bool has_header;
    bool has_time_lines;  /* between the rows */
    timestamp start_date; /* from a banner, for rows that have only the time of day */
    row header;           /* as in the file */
    pl_strings names;     /* one for each column, with the unit from a row of units */
    size_t header_line;   /* or, with no header, the first line of data */
    size_t data_line;     /* the first that may hold data */
    row_list sample;      /* the first rows of data, borrowed until the cells are collected */
} table_layout;

/* The cells of a log's rows. The prefix is the text that starts the line. */
static const tool_column log_columns[] = {
    { "prefix", .kind = NAME_UNKNOWN }, { "subject", .kind = NAME_PROCESS },
    { "pid", .kind = NAME_PID },        { "label", .kind = NAME_METRIC },
    { "size", .kind = NAME_AMOUNT },    { "run", .kind = NAME_RUN }
};

#define LOG_SIZE_COLUMN 4

bool layout_find(const pl_input *in, const import_options *options, table_layout *layout,
                 pl_error *err);
/* Whether the row repeats the header. */
bool layout_is_header(const table_layout *layout, const row *r);
/* Takes any date from a line above the table. */
void layout_take_banner(table_layout *layout, const char *line);
void layout_clear(table_layout *layout);
bool layout_is_perfmon(const table_layout *layout);
