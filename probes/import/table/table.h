/* A table or a log on its way to series. Each step below fills its part, from those before it. */
#pragma once

#include "probes/import/recording/raw_series.h"
#include "probes/import/table/rows.h"
#include "probes/import/table/tools.h"
#include "store/base/text.h"

typedef enum { LAYOUT_TEXT, LAYOUT_TOOL, LAYOUT_JSON, LAYOUT_LOG } layout_kind;

/* The cells of a log's rows. The prefix is the text that starts the line. */
static const tool_column log_columns[] = { { "prefix", .kind = NAME_UNKNOWN },
                                           { "subject", .kind = NAME_PROCESS },
                                           { "pid", .kind = NAME_PID },
                                           { "label", .kind = NAME_METRIC },
                                           { "size", .kind = NAME_AMOUNT } };

typedef struct column {
    const char *name;
    size_t position;
    name_meaning meaning;
    /* Of the sample's cells: */
    size_t numbers, sizes, dates, clocks, durations, texts, rises, falls;
    double smallest, largest;
    bool varies, has_fractions;
    bool is_unix_time, is_serial_days; /* by the size of its numbers */
    char *example;                     /* the first */

    bool kept, picked;        /* its cells are collected; --column names it */
    row cells;                /* one for each row */
    const struct column *pid; /* of a perfmon counter's instance, or NULL */
} column;

typedef PL_LIST(column *) column_refs;

/* In a long table, which process a row is about, and what it measures. */
typedef struct {
    char *name;            /* empty where all rows are about the same */
    char *label;           /* what is measured, or empty */
    uint32_t label_number; /* the same for equal labels, and for all unless they decide */
    name_meaning meaning;  /* of the label */
    uint32_t last_row;
    bool has_unit, is_constant, wanted, picked;
    size_t coarse_from; /* in the latest column, the row from which growth cannot show; or 0 */
    pl_unit unit;       /* of the latest column that was read */
} subject;

typedef struct {
    uint32_t line, run, subject;
    uint32_t previous; /* row of that subject, or PL_NONE */
    int day;           /* as in line_time */
} row_origin;

typedef struct {
    row_list rows;  /* that have not been collected yet */
    line_time time; /* the latest */
    uint32_t run;   /* counts the restarts that the file marks */
    pl_buffer text; /* the lines of a row that is not complete yet; or all the JSON */
    size_t text_line, text_read;
    bool in_table, at_end;
    const char *pattern; /* of a log */
    PL_LIST(int) groups; /* their numbers in the pattern */
    char *earlier[2];    /* a log's subject and PID, from lines without a size */
} row_reader;

typedef struct {
    importer *imp;
    const import_options *options;
    pl_input *in;
    pl_error *err;

    layout_kind layout;
    const tool *tool; /* or NULL */
    const char *unit; /* of the tool's bare sizes, or NULL */
    char separator;
    bool has_header, has_time_lines; /* the latter between the rows */
    timestamp start_date;            /* from a banner, for rows that have only the time of day */
    row header;                      /* as in the file */
    pl_strings names;                /* one for each column, with the unit from a row of units */
    size_t header_line, data_line;   /* the latter is the first that may hold data */

    row_reader reader;
    row_list sample; /* the first rows of data, borrowed until the cells are collected */

    PL_LIST(column) columns;
    column line_time;                    /* the times outside the cells */
    column *time, *date, *cycle, *level; /* any may be NULL */
    column_refs keys, memory;            /* keys say what a row is about */
    column_refs doubtful;                /* sizes that are not judged, but may be memory in use */
    PL_LIST(const char *) wanted_rows;   /* those of --column that must name a process or series */
    char decimal_mark;                   /* if the sample proves one */

    PL_LIST(row_origin) rows;
    PL_LIST(subject) subjects;
    bool labels_decide; /* what is memory, in place of the column's name */
} table;

bool table_find_layout(table *t);
bool table_take_sample(table *t);
bool table_find_roles(table *t); /* of the columns of time, and the keys */
bool table_choose_memory(table *t);
bool table_collect_cells(table *t); /* of the kept columns, from the sample and the rest */
bool table_find_subjects(table *t);

/* Whole columns are read at once, because one cell often cannot say whether 1.234 is about one or
 * 03/04 is in March. Each fills one double for each row. A missing value is NAN. */
bool table_read_numbers(const table *t, const column *c, double *numbers);
bool table_read_memory(table *t, const column *c, double *amounts);
bool table_read_times(const table *t, double *times_s, clock_kind *clock);

/* Sets `first` to the first typical row. It stays empty if there are no rows of numbers. */
bool header_find(table *t, row *first);
bool log_reader_start(table *t);
/* Each appends to the reader's rows those that the line, or the next JSON object, completes. */
bool text_reader_take(table *t, const char *line);
bool tool_reader_take(table *t, const char *line);
bool log_reader_take(table *t, const char *line);
bool json_reader_take(table *t);
/* Takes over the row, and gives it the latest time and run. */
void reader_add(table *t, row r, size_t line);
/* By whole name, else by number, else every column of numbers that has it as part of its name. */
column_refs columns_named(const table *t, const char *wanted);

#define TABLE_FAIL(t, line, ...) pl_input_fail_at((t)->in, line, (t)->err, __VA_ARGS__)
/* The message is followed by the columns or labels that there are to pick. */
#define TABLE_REFUSE(t, ...) (TABLE_FAIL(t, (t)->header_line, __VA_ARGS__) || table_list_choices(t))
bool table_list_choices(const table *t);
/* "FILE:LINE: expected WHAT in column 'NAME', but found 'CELL'", and then the remedy. */
bool cell_expected(const table *t, const column *c, size_t row_number, const char *what,
                   const char *remedy);
/* Adds 'name' to a list for a message, once, and within a bound. A place of 0 is not shown. */
void list_add(pl_buffer *list, size_t place, const char *name);

static inline const char *cell_at(const column *c, size_t row_number)
{
    return row_cell(&c->cells, row_number);
}

static inline subject *subject_at(const table *t, size_t row_number)
{
    return &t->subjects.items[t->rows.items[row_number].subject];
}

static inline bool table_is_perfmon(const table *t)
{
    return strstr(t->names.items[0], "(PDH-");
}
