/* What every reader works with. */
#pragma once

#include "probes/import/recording/options.h"
#include "store/base/input.h"
#include "store/model/recording.h"

#define IMPORT_MAX_SERIES 20000

typedef PL_LIST(pl_input *) input_list;

typedef struct {
    const import_options *options;
    pl_recording *recording;
    pl_error *no_pass; /* as for import_recording */
    const char *url;   /* the first input, which may be a server's */
    pl_index series_names;
} importer;

/* Tells the user what was read or assumed. Repeats are dropped, and the number is bounded. */
void importer_note(importer *imp, const char *format, ...) PL_PRINTF(2);
/* Adds a series of bytes that decides, named import/NAME, and extends the run to its end. It takes
 * over the readings, and is valid until the next is added. */
pl_series *importer_add_series(importer *imp, const char *name, pl_readings *readings, bool exact);
