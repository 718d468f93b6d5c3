/* The separator and the header of a table that no known tool wrote. */
#pragma once

#include "probes/import/table/layout.h"

/* Sets `first` to the first typical row. It stays empty if there are no rows of numbers. */
bool header_find(const pl_input *in, const import_options *options, table_layout *layout,
                 row *first, pl_error *err);
