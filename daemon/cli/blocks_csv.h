/* The blocks that were alive at the end of a run, as CSV. */
#pragma once

#include <stdio.h>

#include "store/sqlite/profile.h"

/* heap may be NULL for all. Says on standard error where the
 * list is not complete. */
bool blocks_csv_write(store *s, const pl_recording *recording, const char *heap, FILE *out,
                      pl_error *err);
