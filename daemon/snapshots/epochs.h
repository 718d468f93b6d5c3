/* Numbers the epochs of a run: one for each level and phase within each stretch of time. */
#pragma once

#include "store/model/profile.h"

/* Empty when zeroed. */
typedef struct {
    char *level, *phase;
    double from_s;     /* of the open stretch */
    uint64_t chance;   /* at which it began */
    pl_index contexts; /* its levels and phases; the last epochs of `unsent`, in order */
    PL_LIST(pl_epoch) unsent;
    uint32_t first_unsent;
    bool exhausted; /* the numbers have run out, so ages can no longer be told */
} epoch_book;

/* Both return the epoch of the blocks born from now on. */
uint32_t epochs_set_context(epoch_book *book, const char *level, const char *phase);
uint32_t epochs_begin_stretch(epoch_book *book, uint64_t chance, double time_s);

/* Adds the epochs that are new or have grown longer to the profile, and returns the number of the
 * first. */
uint32_t epochs_hand_over(epoch_book *book, double time_s, pl_profile *profile);
void epochs_clear(epoch_book *book);
