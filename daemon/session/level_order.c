#include "daemon/session/level_order.h"

#include <string.h>

/* Two levels in random order pass for a rotation in one run of 65,000. */
enum { CONFIRMATIONS = 16, MOST_LEVELS = 256 };

const char *rotation_next(rotation *r, const char *ended)
{
    r->irregular |= r->levels.count > MOST_LEVELS;
    if (r->irregular)
        return NULL;
    bool first = !r->levels.count;
    uint32_t level = pl_index_add(&r->numbers, ended, strlen(ended));
    if (level == r->levels.count)
        PL_PUSH(r->levels, (struct rotation_level){ pl_strdup(ended), PL_NONE });
    if (!first) {
        uint32_t *foreseen = &r->levels.items[r->latest].next;
        r->irregular = *foreseen != PL_NONE && *foreseen != level;
        r->confirmed += *foreseen == level;
        *foreseen = level;
    }
    r->latest = level;
    uint32_t next = r->levels.items[level].next;
    if (r->irregular || r->confirmed < CONFIRMATIONS || next == PL_NONE)
        return NULL;
    return *r->levels.items[next].name ? r->levels.items[next].name : NULL;
}

void rotation_clear(rotation *r)
{
    PL_EACH (level, r->levels)
        free(level->name);
    PL_CLEAR(r->levels);
    pl_index_clear(&r->numbers);
}
