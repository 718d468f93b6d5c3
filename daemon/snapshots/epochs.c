#include "daemon/snapshots/epochs.h"

#include <math.h>
#include <string.h>

#include "probes/heap/heap_probe.h"

/* Past either, epochs have no level or phase. */
enum { MAX_CONTEXTS = 256, EPOCHS_WITH_CONTEXT = HEAP_PROBE_EPOCHS / 4 * 3 };

static uint32_t next_number(const epoch_table *table)
{
    return table->first_unsent + (uint32_t)table->unsent.count;
}

/* Its number, or PL_NONE if it is new and may not be added. */
static uint32_t epoch_of(epoch_table *table, const char *level, const char *phase, bool may_add)
{
    PL_AUTO char *key =
        pl_format("%zu %s%s", level ? strlen(level) : 0, level ? level : "", phase ? phase : "");
    uint32_t first = next_number(table) - (uint32_t)table->contexts.entries.count;
    uint32_t context = pl_index_find(&table->contexts, key, strlen(key));
    if (context == PL_NONE && may_add) {
        context = pl_index_add(&table->contexts, key, strlen(key));
        PL_PUSH(table->unsent,
                (pl_epoch){ table->from_s, NAN, pl_strdup(level), pl_strdup(phase) });
    }
    return context == PL_NONE ? PL_NONE : first + context;
}

static uint32_t current_epoch(epoch_table *table)
{
    bool room =
        table->contexts.entries.count < MAX_CONTEXTS && next_number(table) < EPOCHS_WITH_CONTEXT;
    uint32_t epoch = epoch_of(table, table->level, table->phase, room);
    return epoch != PL_NONE ? epoch : epoch_of(table, NULL, NULL, true);
}

uint32_t epochs_set_context(epoch_table *table, const char *level, const char *phase)
{
    pl_replace(&table->level, level);
    pl_replace(&table->phase, phase);
    return current_epoch(table);
}

uint32_t epochs_begin_period(epoch_table *table, uint64_t tick, double time_s)
{
    table->exhausted = next_number(table) >= HEAP_PROBE_EPOCHS;
    if (!table->exhausted) {
        for (size_t i = 1; i <= table->contexts.entries.count; i++)
            table->unsent.items[table->unsent.count - i].to_s = time_s;
        pl_index_clear(&table->contexts);
        table->tick = tick;
        table->from_s = time_s;
    }
    return current_epoch(table);
}

uint32_t epochs_export(epoch_table *table, double time_s, pl_profile *profile)
{
    uint32_t first = table->first_unsent;
    size_t open = 0;
    PL_EACH (epoch, table->unsent) {
        if (isnan(epoch->to_s)) {
            PL_PUSH(profile->epochs,
                    (pl_epoch){ epoch->from_s, fmax(time_s, epoch->from_s), pl_strdup(epoch->level),
                                pl_strdup(epoch->phase) });
            table->unsent.items[open++] = *epoch;
        } else {
            PL_PUSH(profile->epochs, *epoch);
            table->first_unsent++;
        }
    }
    table->unsent.count = open;
    return first;
}

void epochs_clear(epoch_table *table)
{
    PL_EACH (epoch, table->unsent) {
        free(epoch->level);
        free(epoch->phase);
    }
    PL_CLEAR(table->unsent);
    pl_index_clear(&table->contexts);
    free(table->level);
    free(table->phase);
}
