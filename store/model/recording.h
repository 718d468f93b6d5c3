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
typedef struct pl_recording {
    pl_run run;
    pl_criteria criteria;
    PL_LIST(pl_series) series;
    pl_reading_source *source; /* NULL when each series holds its own readings */
    pl_strings levels;
    pl_cycles cycles;
    pl_events events;
    pl_alerts alerts;
    pl_profile profile;
    /* The roles after the first. Each has a copy of the run, and borrows the events and alerts. */
    PL_LIST(struct pl_recording) other_roles;
    int64_t row; /* under which the store has its series and stacks */
} pl_recording;

/* The readings of a series: its own, or fetched into scratch, which the caller may use again and
 * clears in the end. NULL on failure. */
const pl_readings *pl_recording_readings(const pl_recording *recording, const pl_series *series,
                                         pl_readings *scratch, pl_error *err);
const pl_series *pl_recording_find_series(const pl_recording *recording, const char *name);
void pl_recording_add_event(pl_recording *recording, double time_s, pl_event_kind kind,
                            const char *text);
/* The recording of that role; of the first if name is NULL. */
pl_recording *pl_recording_of_role(pl_recording *recording, const char *name, pl_error *err);
void pl_series_clear(pl_series *series);
void pl_recording_clear(pl_recording *recording);
