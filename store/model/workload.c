#include "store/model/workload.h"

#include <math.h>

pl_workload pl_workload_empty(void)
{
    return (pl_workload){ .seed = -1, .hold_s = NAN, .timeout_s = NAN };
}

static void prepend(pl_strings *list, const pl_strings *first)
{
    pl_strings all = pl_strings_copy(first);
    PL_EACH (item, *list)
        PL_PUSH(all, *item);
    free(list->items);
    *list = all;
}

void pl_workload_inherit(pl_workload *w, const pl_workload *from)
{
    char **texts[] = PL_WORKLOAD_TEXTS(w), *const * inherited[] = PL_WORKLOAD_TEXTS(from);
    for (size_t i = 0; i < PL_COUNT(texts); i++)
        if (!*texts[i])
            *texts[i] = pl_strdup(*inherited[i]);
    if (!w->command.count)
        prepend(&w->command, &from->command);
    if (!w->levels.count)
        prepend(&w->levels, &from->levels);
    prepend(&w->environment, &from->environment);
    prepend(&w->parameters, &from->parameters);
    w->pty = w->pty ? w->pty : from->pty;
    w->seed = w->seed < 0 ? from->seed : w->seed;
    w->hold_s = isnan(w->hold_s) ? from->hold_s : w->hold_s;
    w->timeout_s = isnan(w->timeout_s) ? from->timeout_s : w->timeout_s;
}

pl_workload pl_workload_copy(const pl_workload *w)
{
    pl_workload copy = pl_workload_empty();
    pl_workload_inherit(&copy, w);
    return copy;
}

void pl_workload_clear(pl_workload *w)
{
    char **texts[] = PL_WORKLOAD_TEXTS(w);
    pl_strings *lists[] = PL_WORKLOAD_LISTS(w);
    for (size_t i = 0; i < PL_COUNT(texts); i++)
        pl_replace(texts[i], NULL);
    for (size_t i = 0; i < PL_COUNT(lists); i++)
        pl_strings_clear(lists[i]);
}
