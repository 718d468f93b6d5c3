#include "report/text/rss_breakdown.h"

#include <math.h>

static const struct {
    pl_series_kind kind;
    const char *meaning;
} parts[RSS_PARTS] = {
    { PL_SERIES_RESIDENT_STATIC, "Static data" },
    { PL_SERIES_RESIDENT_STACKS, "Thread stacks" },
    { PL_SERIES_RESIDENT_MMAP, "Direct mappings" },
    { PL_SERIES_RESIDENT_MALLOC, "Live malloc blocks" },
    { PL_SERIES_RESIDENT_SLACK, "malloc's free space" },
    { PL_SERIES_RESIDENT_UNEXPLAINED, "Unexplained" },
};

static double value_from(const pl_readings *readings, double time_s)
{
    PL_EACH (reading, *readings)
        if (reading->time_s >= time_s)
            return reading->value;
    return NAN;
}

rss_breakdown rss_breakdown_of(const findings *found)
{
    rss_breakdown out = { 0 };
    for (size_t i = 0; i < RSS_PARTS; i++) {
        const series_finding *f = findings_of_kind(found, parts[i].kind);
        if (f && f->chart.count > 1)
            out.items[out.count++] =
                (rss_part){ f, parts[i].meaning,
                            f->last - value_from(&f->chart, found->warm_up_s) };
    }
    return out;
}
