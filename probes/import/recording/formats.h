/* The readers. */
#pragma once

#include "probes/import/recording/raw_series.h"

/* Adds the series of one file; or, with none, those of the importer's server. */
typedef bool series_reader(importer *imp, pl_input *in, raw_series_list *raw, pl_error *err);
/* Fills the recording from files that make sense only together. They are suspended. */
typedef bool profile_reader(importer *imp, const input_list *files, pl_error *err);

series_reader prometheus_read, table_read;
profile_reader dumps_read, massif_read, umdh_read;
