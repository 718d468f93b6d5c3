/* The parts that process/private is made of. */
#pragma once

#include "report/findings/findings.h"

#define RSS_PARTS 6

typedef struct {
    const series_finding *finding;
    const char *meaning;
    double growth; /* since warm-up */
} rss_part;

typedef struct {
    size_t count;
    rss_part items[RSS_PARTS];
} rss_breakdown;

/* Those that were read at least twice. */
rss_breakdown rss_breakdown_of(const findings *found);
