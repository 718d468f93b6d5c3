/* Which columns hold memory in use. One is judged only if that is known, or the user says so. */
#pragma once

#include "probes/import/table/columns.h"

/* Fills columns->memory, and columns->wanted_rows with the rest of --column. */
bool choose_memory(const table_layout *layout, const pl_input *in, const import_options *options,
                   table_columns *columns, pl_error *err);
