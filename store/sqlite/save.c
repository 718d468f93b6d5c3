/* Stores a recording that is already complete, such as an imported file. */
#include <math.h>

#include "store/sqlite/profile.h"
#include "store/sqlite/rows.h"

typedef struct {
    store *s;
    int64_t run_id;
    const pl_readings *moments; /* those of the latest samples */
    int64_t first_sample;       /* their first n */
} series_saver;

static bool same_moments(const pl_readings *a, const pl_readings *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        const pl_reading *x = &a->items[i], *y = &b->items[i];
        if (x->time_s != y->time_s || x->cycle != y->cycle || x->ends_cycle != y->ends_cycle)
            return false;
    }
    return true;
}

/* The columns of a table share their samples; a series with moments of its own gets new ones. */
static bool save_samples(series_saver *saver, const pl_readings *readings, pl_error *err)
{
    if (same_moments(saver->moments, readings))
        return true;
    saver->first_sample += (int64_t)saver->moments->count;
    saver->moments = readings;
    int64_t n = saver->first_sample;
    PL_EACH (reading, *readings)
        if (!store_insert_sample(saver->s, saver->run_id, n++, reading, err))
            return false;
    return true;
}

static bool save_series(series_saver *saver, uint32_t number, const pl_series *series,
                        pl_error *err)
{
    if (!store_insert_series(saver->s, saver->run_id, number, series, err) ||
        !save_samples(saver, &series->readings, err))
        return false;
    int64_t n = saver->first_sample;
    double held = NAN;
    PL_EACH (reading, series->readings) {
        if (reading->value != held &&
            !store_insert_change(saver->s, saver->run_id, number, n, reading->value, err))
            return false;
        held = reading->value;
        n++;
    }
    return store_insert_change(saver->s, saver->run_id, number, n, NAN, err);
}

static bool save_recording(store *s, void *context, pl_error *err)
{
    pl_recording *recording = context;
    if (!store_insert_run(s, &recording->run, &recording->criteria, err))
        return false;
    int64_t id = recording->run.id;
    series_saver saver = { s, id, &(pl_readings){ 0 }, 0 };
    for (uint32_t number = 0; number < recording->series.count; number++)
        if (!save_series(&saver, number, &recording->series.items[number], err))
            return false;
    PL_EACH (cycle, recording->cycles) {
        const char *level = cycle->level == PL_NONE ? NULL : recording->levels.items[cycle->level];
        if (!store_insert_cycle(s, id, cycle, level, err))
            return false;
    }
    PL_EACH (event, recording->events)
        if (!store_insert_event(s, id, event, err))
            return false;
    PL_EACH (alert, recording->alerts)
        if (!store_insert_alert(s, id, alert, err))
            return false;
    return store_save_profile(s, id, &recording->profile, err);
}

bool store_save(store *s, pl_recording *recording, pl_error *err)
{
    if (sql_transaction(s, save_recording, recording, err))
        return true;
    recording->run.id = 0;
    return false;
}
