#include "report/text/rss_breakdown.h"

#include <math.h>

static const struct {
    const char *series, *meaning;
} parts[LEDGER_PARTS] = {
    { LEDGER_PREFIX "static", "Static data" },
    { LEDGER_PREFIX "stacks", "Thread stacks" },
    { LEDGER_PREFIX "mmap", "Direct mappings" },
    { LEDGER_PREFIX "malloc", "Live malloc blocks" },
    { LEDGER_PREFIX "slack", "malloc's free space" },
    { LEDGER_PREFIX "unexplained", "Unexplained" },
};

static double value_from(const pl_readings *readings, double time_s)
{
    PL_EACH (reading, *readings)
        if (reading->time_s >= time_s)
            return reading->value;
    return NAN;
}

ledger ledger_of(const findings *found)
{
    ledger out = { 0 };
    for (size_t i = 0; i < LEDGER_PARTS; i++) {
        const series_finding *f = findings_series(found, parts[i].series);
        if (f && f->chart.count > 1)
            out.items[out.count++] =
                (ledger_part){ f, parts[i].meaning,
                               f->last - value_from(&f->chart, found->warm_up_s) };
    }
    return out;
}
