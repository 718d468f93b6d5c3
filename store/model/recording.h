/* Everything that is known about one run. The store loads one, an importer builds one, and the
 * same code judges both. */
#pragma once

#include "store/model/profile.h"
#include "store/model/run.h"
#include "store/model/series.h"

typedef struct pl_reading_source pl_reading_source;

/* Keeps the readings of a long run on disk, to be fetched one series at a time. */
struct pl_reading_source {
    /* Replaces the contents of readings. */
    bool (*fetch)(pl_reading_source *source, size_t series, pl_readings *readings, pl_error *err);
    void (*close)(pl_reading_source *source);
};

/* Empty when zeroed. Owns all that it holds. */
typedef struct {
    pl_run run;
    pl_criteria criteria;
    PL_LIST(pl_series) series;
    pl_reading_source *source; /* NULL when each series holds its own readings */
    pl_strings levels;
    pl_cycles cycles;
    pl_events events;
    pl_alerts alerts;
    pl_profile profile;
} pl_recording;

/* The readings of a series: its own, or fetched into scratch, which the caller may use again and
 * clears in the end. NULL on failure. */
const pl_readings *pl_recording_readings(const pl_recording *recording, const pl_series *series,
                                         pl_readings *scratch, pl_error *err);
const pl_series *pl_recording_find_series(const pl_recording *recording, const char *name);
void pl_recording_add_event(pl_recording *recording, double time_s, pl_event_kind kind,
                            const char *text);
void pl_series_clear(pl_series *series);
void pl_recording_clear(pl_recording *recording);
