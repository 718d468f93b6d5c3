/* How a table is laid out, found from its first lines: separator, header and first row of data. */
#pragma once

#include "probes/import/recording/importer.h"
#include "probes/import/table/rows.h"

typedef struct {
    char separator;
    bool has_header;
    row header;          /* as in the file */
    pl_strings names;    /* one for each column, with the unit from a row of units */
    size_t header_line;  /* or, with no header, the first line of data */
    size_t data_line;    /* the first that may hold data */
    PL_LIST(row) sample; /* the first rows of data */
} table_layout;

bool layout_find(const pl_input *in, const import_options *options, table_layout *layout,
                 pl_error *err);
void layout_clear(table_layout *layout);
bool layout_is_perfmon(const table_layout *layout);
const char *separator_name(char separator);
