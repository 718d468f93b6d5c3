#include "report/findings/managed.h"

#include <string.h>

#include "report/stats/thresholds.h"

/* A process that only starts the target, or is soon seen into, hides nothing. */
static bool lasts(const findings *found, const series_finding *series)
{
    double duration_s = found->recording->run.duration_s;
    if (!series->samples)
        return false;
    double last_s = PL_LAST(series->chart).time_s;
    return last_s >= timeline_halfway_s(found->recording) &&
           last_s - series->chart.items->time_s >= START_UP_SHARE * duration_s;
}

managed_memory managed_memory_of(const findings *found)
{
    managed_memory managed = { .go_mapped = findings_of_kind(found, PL_SERIES_GO_MAPPED) };
    bool any = false;
    PL_EACH (series, found->series) {
        pl_runtime runtime = pl_runtime_of_series(series->series->name);
        any |= runtime != PL_RUNTIMES;
        if (series->kind == PL_SERIES_UNSEEN && runtime != PL_RUNTIMES && lasts(found, series))
            managed.unseen[runtime] = series;
    }
    PL_EACH (series, found->series) {
        pl_runtime runtime = pl_runtime_of_series(series->series->name);
        if (series->kind == PL_SERIES_MANAGED_HEAP && !managed.unseen[runtime]) {
            managed.live[runtime] = series;
            managed.any_live = true;
        }
    }
    if (!any)
        return managed;
    size_t count = found->recording->profile.stacks.count;
    managed.owners = garbage_find_owners(found->recording);
    managed.accounted = pl_alloc(count, sizeof *managed.accounted);
    for (size_t i = 0; i < count; i++)
        managed.accounted[i] = managed.owners[i] != PL_RUNTIMES && managed.live[managed.owners[i]];
    return managed;
}

void managed_memory_clear(managed_memory *managed)
{
    free(managed->owners);
    free(managed->accounted);
    *managed = (managed_memory){ 0 };
}

bool managed_accounts_for(const managed_memory *managed, uint32_t stack)
{
    return managed->accounted && managed->accounted[stack];
}

bool managed_remove_from(const managed_memory *managed, stack_list *stacks)
{
    size_t before = stacks->count;
    PL_KEEP_IF(stack, *stacks, !managed_accounts_for(managed, *stack));
    return stacks->count < before;
}
