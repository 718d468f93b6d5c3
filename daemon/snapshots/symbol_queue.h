/* Gets symbols into the store: on a thread of its own during a run, or later from debug files. */
#pragma once

#include "store/sqlite/profile.h"

typedef struct symbol_queue symbol_queue;

symbol_queue *symbol_queue_open(store_recorder *recorder);
/* Takes the snapshot's new modules and locations, and then records it, so that they are in the
 * store before their symbols. */
void symbol_queue_record(symbol_queue *queue, store_snapshot *snapshot);
/* Resolves the locations of a profile whose modules are the run's, here and now. */
void symbol_queue_resolve_now(symbol_queue *queue, pl_profile *profile);
/* Waits until all is resolved and handed to the recorder. Accepts NULL. */
void symbol_queue_close(symbol_queue *queue);

/* Finds and loads a run. One that is live, or was killed, has locations that its queue has not
 * reached; those are resolved here. */
bool snapshots_load_run(store *s, const char *run, const store_load_options *options,
                        pl_recording *recording, pl_error *err);
/* For --debug-dir: resolves what the loaded run lacks, and keeps it in the store, if there is one
 * that can be written. Fails only for a folder that cannot be read. */
bool snapshots_resolve_symbols(store *s, pl_recording *recording, const pl_strings *debug_dirs,
                               pl_error *err);
