#include "store/model/recording.h"

#include <string.h>

const pl_readings *pl_recording_readings(const pl_recording *recording, const pl_series *series,
                                         pl_readings *scratch, pl_error *err)
{
    pl_reading_source *source = recording->source;
    if (!source)
        return &series->readings;
    return source->fetch(source, series - recording->series.items, scratch, err) ? scratch : NULL;
}

const pl_series *pl_recording_find_series(const pl_recording *recording, const char *name)
{
    PL_EACH (series, recording->series)
        if (!strcmp(series->name, name))
            return series;
    return NULL;
}

void pl_recording_add_event(pl_recording *recording, double time_s, pl_event_kind kind,
                            const char *text)
{
    PL_PUSH(recording->events, (pl_event){ time_s, kind, pl_strdup(text), NULL });
}

pl_recording *pl_recording_of_role(pl_recording *recording, const char *name, pl_error *err)
{
    const char *first = recording->run.role;
    if (!name || (first && !strcmp(first, name)))
        return recording;
    PL_EACH (other, recording->other_roles)
        if (!strcmp(other->run.role, name))
            return other;
    pl_fail(err, "run %lld has no role '%s'; its report lists those that it has",
            (long long)recording->run.id, name);
    return NULL;
}

void pl_series_clear(pl_series *series)
{
    free(series->name);
    free(series->limit_name);
    free(series->readings.items);
    *series = (pl_series){ 0 };
}

void pl_recording_clear(pl_recording *recording)
{
    PL_EACH (other, recording->other_roles) {
        other->events = (pl_events){ 0 };
        other->alerts = (pl_alerts){ 0 };
        pl_recording_clear(other);
    }
    free(recording->other_roles.items);
    pl_run_clear(&recording->run);
    pl_criteria_clear(&recording->criteria);
    PL_EACH (series, recording->series)
        pl_series_clear(series);
    free(recording->series.items);
    if (recording->source)
        recording->source->close(recording->source);
    pl_strings_clear(&recording->levels);
    free(recording->cycles.items);
    pl_events_clear(&recording->events);
    pl_alerts_clear(&recording->alerts);
    pl_profile_clear(&recording->profile);
    *recording = (pl_recording){ 0 };
}
