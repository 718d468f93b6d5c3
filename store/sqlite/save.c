/* Stores a recording that is already complete, such as an imported file. */
#include <math.h>

#include "store/sqlite/row_writes.h"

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
static void save_series(sql_writes *to, const pl_recording *recording)
{
    const pl_readings *moments = &(pl_readings){ 0 }; /* of the latest samples */
    int64_t first_sample = 0;
    for (uint32_t number = 0; number < recording->series.count; number++) {
        const pl_series *series = &recording->series.items[number];
        store_insert_series(to, number, series);
        bool shares_samples = same_moments(moments, &series->readings);
        first_sample += shares_samples ? 0 : (int64_t)moments->count;
        moments = &series->readings;
        int64_t n = first_sample;
        double held = NAN;
        PL_EACH (reading, series->readings) {
            if (!shares_samples)
                store_insert_sample(to, n, reading);
            if (reading->value != held)
                store_insert_change(to, number, n, reading->value);
            held = reading->value;
            n++;
        }
        store_insert_change(to, number, n, NAN);
    }
}

static bool save_recording(store *s, void *context, pl_error *err)
{
    pl_recording *recording = context;
    sql_writes *to = SQL_WRITES(s, 0, err);
    store_insert_run(to, &recording->run, 0, &recording->criteria);
    recording->row = recording->run.id;
    save_series(to, recording);
    PL_EACH (cycle, recording->cycles)
        store_insert_cycle(to, cycle,
                           cycle->level == PL_NONE ? NULL : recording->levels.items[cycle->level]);
    PL_EACH (event, recording->events)
        store_insert_event(to, event);
    PL_EACH (alert, recording->alerts)
        store_insert_alert(to, alert);
    store_insert_profile(to, &recording->profile);
    return !to->failed;
}

bool store_save(store *s, pl_recording *recording, pl_error *err)
{
    if (sql_transaction(s, save_recording, recording, err))
        return true;
    recording->run.id = 0;
    return false;
}
