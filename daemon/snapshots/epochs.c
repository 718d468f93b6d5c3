#include "daemon/snapshots/epochs.h"

#include <math.h>
#include <string.h>

#include "probes/heap/heap_probe.h"

/* Past either, births are told by time alone. */
enum { MOST_CONTEXTS = 256, EPOCHS_WITH_CONTEXT = HEAP_PROBE_EPOCHS / 4 * 3 };

static uint32_t next_number(const epoch_book *book)
{
    return book->first_unsent + (uint32_t)book->unsent.count;
}

/* Its number, or PL_NONE if it is new and may not be added. */
static uint32_t epoch_of(epoch_book *book, const char *level, const char *phase, bool may_add)
{
    char *key =
        pl_format("%zu %s%s", level ? strlen(level) : 0, level ? level : "", phase ? phase : "");
    uint32_t first = next_number(book) - (uint32_t)book->contexts.entries.count;
    uint32_t context = pl_index_find(&book->contexts, key, strlen(key));
    if (context == PL_NONE && may_add) {
        context = pl_index_add(&book->contexts, key, strlen(key));
        PL_PUSH(book->unsent, (pl_epoch){ book->from_s, NAN, pl_strdup(level), pl_strdup(phase) });
    }
    free(key);
    return context == PL_NONE ? PL_NONE : first + context;
}

static uint32_t current_epoch(epoch_book *book)
{
    bool room =
        book->contexts.entries.count < MOST_CONTEXTS && next_number(book) < EPOCHS_WITH_CONTEXT;
    uint32_t epoch = epoch_of(book, book->level, book->phase, room);
    return epoch != PL_NONE ? epoch : epoch_of(book, NULL, NULL, true);
}

uint32_t epochs_set_context(epoch_book *book, const char *level, const char *phase)
{
    pl_replace(&book->level, level);
    pl_replace(&book->phase, phase);
    return current_epoch(book);
}

uint32_t epochs_begin_stretch(epoch_book *book, uint64_t chance, double time_s)
{
    book->exhausted = next_number(book) >= HEAP_PROBE_EPOCHS;
    if (!book->exhausted) {
        for (size_t i = 1; i <= book->contexts.entries.count; i++)
            book->unsent.items[book->unsent.count - i].to_s = time_s;
        pl_index_clear(&book->contexts);
        book->chance = chance;
        book->from_s = time_s;
    }
    return current_epoch(book);
}

uint32_t epochs_hand_over(epoch_book *book, double time_s, pl_profile *profile)
{
    uint32_t first = book->first_unsent;
    size_t open = 0;
    PL_EACH (epoch, book->unsent) {
        if (isnan(epoch->to_s)) {
            PL_PUSH(profile->epochs,
                    (pl_epoch){ epoch->from_s, fmax(time_s, epoch->from_s), pl_strdup(epoch->level),
                                pl_strdup(epoch->phase) });
            book->unsent.items[open++] = *epoch;
        } else {
            PL_PUSH(profile->epochs, *epoch);
            book->first_unsent++;
        }
    }
    book->unsent.count = open;
    return first;
}

void epochs_clear(epoch_book *book)
{
    PL_EACH (epoch, book->unsent) {
        free(epoch->level);
        free(epoch->phase);
    }
    PL_CLEAR(book->unsent);
    pl_index_clear(&book->contexts);
    free(book->level);
    free(book->phase);
}
