/* What every reader works with. */
#pragma once

#include <math.h>

#include "probes/import/recording/options.h"
#include "store/base/input.h"
#include "store/model/recording.h"

#define IMPORT_MAX_SERIES 20000
#define IMPORT_UNJUDGED_GROWTH                                                               \
    "there is growth in %s, which may be memory in use; pick all that is to be judged with " \
    "--column"

typedef PL_LIST(pl_input *) input_list;

typedef struct {
    const import_options *options;
    pl_recording *recording;
    pl_error *no_pass; /* as for import_recording */
    const char *url;   /* the first input, which may be a server's */
    pl_index series_names;
} importer;

/* Fills the recording from files that make sense only together. They are suspended. */
typedef bool profile_reader(importer *imp, const input_list *files, pl_error *err);
profile_reader dumps_read, massif_read, umdh_read;

static inline void readings_add(pl_readings *readings, double time_s, double value)
{
    PL_PUSH(*readings, (pl_reading){ time_s, value, PL_NO_CYCLE, false });
}

/* Tells the user what was read or assumed. Repeats are dropped, and the number is bounded. */
void importer_note(importer *imp, const char *format, ...) PL_PRINTF(2);
/* Adds a series of bytes that decides, named import/NAME, and extends the run to its end. It takes
 * over the readings, and is valid until the next is added. */
pl_series *importer_add_series(importer *imp, const char *name, pl_readings *readings, bool exact);
