/* Turns a run's samples and changes back into readings. For files in store/ only. */
#pragma once

#include "store/sqlite/sql.h"

/* The readings from from_s on, as far as they are committed now. NULL on failure. */
pl_reading_source *store_open_readings(store *s, int64_t run_id, double from_s, pl_error *err);
