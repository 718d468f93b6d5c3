/* Keeps a database from growing for ever. Its calls wait for the disk. */
#pragma once

#include "config/service_settings.h"
#include "store/sqlite/store.h"

/* Thins or drops the first run after *run_id that is old enough at `now`, in Unix time. Start with
 * 0: *run_id becomes that run's, even if it fails, and 0 again when none is left. A dropped run
 * loses its log and its default report too. Every run keeps its verdict. */
bool retention_step(store *s, const maintenance_settings *settings, double now, int64_t *run_id,
                    pl_error *err);
