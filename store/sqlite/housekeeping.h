/* What the daemon keeps in a store for itself, and what it takes out. */
#pragma once

#include "store/sqlite/store.h"

/* Until s is closed, no other daemon can claim the file. */
bool store_claim_for_daemon(store *s, pl_error *err);

bool store_note_digest(store *s, double unix_s, pl_error *err);
bool store_load_digest_time(store *s, double *unix_s, pl_error *err); /* 0 if there was none */

/* Moves *id on to the next run that ended before one of these Unix times and has not had that done
 * to it, or to 0. An imported recording bears the date of its making, and is never found. */
bool store_find_old_run(store *s, double thin_before, double drop_before, int64_t *id,
                        pl_error *err);

/* These work in short transactions, so that live runs go on being written. If one is cut short, the
 * run is still whole and is found again. */

/* Keeps about `kept` readings and no list of blocks. If any reading goes, the run gets the note. */
bool store_thin_run(store *s, const pl_run *run, int64_t kept, const char *note, pl_error *err);
/* Keeps its summary, its alerts and its settings. */
bool store_drop_run(store *s, int64_t run_id, pl_error *err);
