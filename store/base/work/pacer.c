#include "store/base/work/pacer.h"

#include "store/base/os/system.h"

/* CPU time, so that a loaded machine does not make the work look more expensive than it is. */
static void start_timing(pl_pacer *pacer, double time_s)
{
    pacer->last_s = time_s;
    pacer->cpu_at_begin_s = os_time_s(OS_CLOCK_THREAD_CPU);
}

bool pl_pacer_due(const pl_pacer *pacer, double time_s, double share)
{
    return (time_s - pacer->last_s) * share >= pacer->cost_s;
}

bool pl_pacer_begin(pl_pacer *pacer, double time_s, double share)
{
    if (!pl_pacer_due(pacer, time_s, share))
        return false;
    start_timing(pacer, time_s);
    return true;
}

bool pl_pacer_begin_ahead(pl_pacer *pacer, double time_s, double share, double advance_s)
{
    if (pl_pacer_begin(pacer, time_s, share))
        return true;
    if (pacer->advanced_s + pacer->cost_s > advance_s)
        return false;
    pacer->advanced_s += pacer->cost_s;
    start_timing(pacer, time_s);
    return true;
}

void pl_pacer_end(pl_pacer *pacer)
{
    pacer->cost_s = os_time_s(OS_CLOCK_THREAD_CPU) - pacer->cpu_at_begin_s;
}
