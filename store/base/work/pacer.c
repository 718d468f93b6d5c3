#include "store/base/work/pacer.h"

#include <time.h>

static double read_clock_s(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double pl_monotonic_s(void)
{
    return read_clock_s(CLOCK_MONOTONIC);
}

/* CPU time, so that a loaded machine does not make the work look dearer than it is. */
static double thread_cpu_s(void)
{
    return read_clock_s(CLOCK_THREAD_CPUTIME_ID);
}

static void start_timing(pl_pacer *pacer, double time_s)
{
    pacer->last_s = time_s;
    pacer->cpu_at_begin_s = thread_cpu_s();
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
    pacer->cost_s = thread_cpu_s() - pacer->cpu_at_begin_s;
}
