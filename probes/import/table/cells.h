/* A column's cells into times or amounts. Whole columns are read at once, because one cell often
 * cannot say whether 1.234 is about one or 03/04 is in March. */
#pragma once

#include "probes/import/recording/raw_series.h"
#include "probes/import/table/columns.h"
#include "probes/import/table/reader.h"

typedef struct {
    importer *imp;
    pl_input *in;
    table_layout layout;
    table_columns columns;
    row_reader *reader;
    PL_LIST(uint32_t) lines; /* of each row */
} table;

typedef struct table_subjects table_subjects;

/* Reads the first rows into the layout's sample. */
bool cells_sample(table *t, pl_error *err);
/* Reads them and the rest of the file into the kept columns. */
bool cells_collect(table *t, pl_error *err);

/* Each fills one double for each row. A missing value is NAN. */
bool cells_to_numbers(const table *t, const column *c, double *numbers, pl_error *err);
/* Also sets each subject's unit. */
bool cells_to_memory(const table *t, const column *c, table_subjects *subjects, double *amounts,
                     pl_error *err);
bool cells_to_times(const table *t, double *times_s, clock_kind *clock, pl_error *err);

/* "FILE:LINE: expected WHAT in column 'NAME', but found 'CELL'" */
bool cell_expected(const table *t, const column *c, size_t row_number, const char *what,
                   pl_error *err);
/* The same, followed by "; REMEDY". */
bool cell_expected_or(const table *t, const column *c, size_t row_number, const char *what,
                      const char *remedy, pl_error *err);
const char *cell_at(const column *c, size_t row_number);
