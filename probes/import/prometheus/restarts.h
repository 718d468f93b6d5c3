/* From Prometheus's evaluations to the readings of each process, between its restarts. */
#pragma once

#include "probes/import/recording/raw_series.h"

/* Adds the points, which are in order, without those that only repeat a scrape. A restart is where
 * start_times changes; without them, where the memory falls as at one, unless it is `collected`
 * by a garbage collector. Returns how many restarts were told from a fall. */
size_t restarts_split(raw_series *to, const pl_readings *points, const pl_readings *start_times,
                      bool collected);
