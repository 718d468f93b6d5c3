/* Which columns of a table are wanted, and for what. */
#pragma once

#include <string.h>

#include "probes/import/parse/names.h"
#include "probes/import/table/layout.h"

typedef struct column column;

struct column {
    const char *name;
    size_t position;
    name_meaning meaning;
    /* Of the sample's cells: */
    size_t numbers, sizes, dates, clocks, durations, texts;
    double smallest, largest;
    size_t rises, falls;
    bool varies;

    bool kept;         /* its cells are collected */
    pl_buffer cells;   /* one for each row, each followed by a zero byte */
    bool picked;       /* by --column */
    const column *run; /* changes at a restart, as a perfmon instance's ID Process does */
};

typedef PL_LIST(column *) column_refs;

/* Any single column may be NULL. */
typedef struct {
    PL_LIST(column) all;
    column line_time; /* the times outside the cells */
    column *time;
    column *date; /* where it is apart from the time of day */
    column *cycle, *level;
    column_refs keys; /* in a long table, what a row is about */
    column_refs memory;
    PL_LIST(const char *) wanted_rows; /* those of --column that must name a process or series */
    char decimal_mark;                 /* if the sample proves one */
} table_columns;

/* Finds the columns of time and those that say what a row is about. */
bool columns_find_roles(const table_layout *layout, const pl_input *in,
                        const import_options *options, table_columns *columns, pl_error *err);
/* After memory is chosen: marks what to collect, and refuses a table without a clock. */
bool columns_finish(const table_layout *layout, const pl_input *in, const import_options *options,
                    table_columns *columns, pl_error *err);
/* By whole name, else by number, else every column of numbers that has it as part of its name. */
column_refs columns_named(table_columns *columns, const char *wanted);
/* The message is followed by a list of the columns. Both return false. */
bool columns_fail(const table_layout *layout, const pl_input *in, pl_error *err, const char *format,
                  ...) PL_PRINTF(4);
bool columns_fail_unmatched(const table_layout *layout, const pl_input *in, const char *wanted,
                            pl_error *err);
void columns_clear(table_columns *columns);

/* Steps through a column's cells: for (cell = c->cells.bytes; ...; cell = next_cell(cell)) */
static inline const char *next_cell(const char *cell)
{
    return cell + strlen(cell) + 1;
}
