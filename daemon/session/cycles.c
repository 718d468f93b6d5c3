#include "daemon/session/cycles.h"

#include <math.h>
#include <string.h>

#include "store/base/buffer.h"

/* Two levels in random order pass for a rotation in one run of 65,000. */
enum { CONFIRMATIONS = 16, MAX_LEVELS = 256 };

int32_t cycles_under_way(const cycle_tracker *c)
{
    return c->has_cycles && c->number ? c->number + !c->open : PL_NO_CYCLE;
}

char *cycles_place(const cycle_tracker *c)
{
    pl_buffer text = { 0 };
    if (c->number)
        pl_buffer_printf(&text, " %s cycle %d", c->open ? "in" : "after", c->number);
    else if (!c->ready)
        pl_buffer_add_text(&text, " during start-up");
    if (c->level)
        pl_buffer_printf(&text, ", level %s", c->level);
    if (c->phase)
        pl_buffer_printf(&text, ", phase %s", c->phase);
    return pl_buffer_take(&text);
}

void cycles_set_ready(cycle_tracker *c, bool scripted, double now_s)
{
    c->ready = true;
    c->has_cycles = scripted;
    if (scripted)
        c->step_began_s = now_s;
}

void cycles_begin(cycle_tracker *c, int32_t number, double now_s)
{
    c->number = number;
    c->open = true;
    c->step_began_s = now_s;
    pl_replace(&c->level, NULL);
    pl_replace(&c->phase, NULL);
}

void cycles_end(cycle_tracker *c, double now_s)
{
    c->open = false;
    c->longest_s = fmax(c->longest_s, now_s - c->step_began_s);
    c->step_began_s = now_s;
}

bool cycles_accept_call(cycle_tracker *c, const char *level)
{
    if (!c->ready || (c->has_cycles && !c->self_driven))
        return false;
    c->has_cycles = c->self_driven = true;
    c->number++;
    pl_replace(&c->level, *level ? level : NULL);
    return true;
}

const char *cycles_predict_level(cycle_tracker *c, const char *ended)
{
    c->irregular |= c->levels.count > MAX_LEVELS;
    if (c->irregular)
        return NULL;
    bool first = !c->levels.count;
    uint32_t level = pl_index_add(&c->numbers, ended, strlen(ended));
    if (level == c->levels.count)
        PL_PUSH(c->levels, (ordered_level){ pl_strdup(ended), PL_NONE });
    if (!first) {
        uint32_t *predicted = &c->levels.items[c->latest].next;
        c->irregular = *predicted != PL_NONE && *predicted != level;
        c->confirmed += *predicted == level;
        *predicted = level;
    }
    c->latest = level;
    uint32_t next = c->levels.items[level].next;
    if (c->irregular || c->confirmed < CONFIRMATIONS || next == PL_NONE)
        return NULL;
    return *c->levels.items[next].name ? c->levels.items[next].name : NULL;
}

void cycles_clear(cycle_tracker *c)
{
    PL_EACH (level, c->levels)
        free(level->name);
    free(c->levels.items);
    pl_index_clear(&c->numbers);
    free(c->level);
    free(c->phase);
}
