/* Numbers the epochs of a run: one for each level and phase within each period of time. */
#pragma once

#include "store/model/profile.h"

/* Empty when zeroed. */
typedef struct {
    char *level, *phase;
    double from_s;     /* of the open period */
    uint64_t tick;     /* at which it began */
    pl_index contexts; /* its levels and phases; the last epochs of `unsent`, in order */
    PL_LIST(pl_epoch) unsent;
    uint32_t first_unsent;
    bool exhausted; /* the numbers have run out, so ages are no longer known */
} epoch_table;

/* Both return the epoch of the blocks born from now on. */
uint32_t epochs_set_context(epoch_table *table, const char *level, const char *phase);
uint32_t epochs_begin_period(epoch_table *table, uint64_t tick, double time_s);

/* Adds the epochs that are new or have grown longer to the profile, and returns the number of the
 * first. */
uint32_t epochs_export(epoch_table *table, double time_s, pl_profile *profile);
void epochs_clear(epoch_table *table);
