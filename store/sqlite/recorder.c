#include "store/sqlite/recorder.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "store/sqlite/connection.h"
#include "store/sqlite/rows.h"

enum {
    MAX_SERIES = 512,
    MAX_EVENTS = 10000, /* and as many alerts */
    /* Each time this many samples have come, all before them are thinned to SAMPLES_KEPT. */
    SAMPLES_PER_THINNING = 200000,
    SAMPLES_KEPT = 100000,
};

/* The part of a recorder that the writer's thread uses. Its last job frees it. */
typedef struct {
    pl_run run;
    pl_criteria criteria;
    store *store;       /* where it is marked as live */
    _Atomic int64_t id; /* set once committed */
    bool lost;
} stored_run;

typedef struct {
    double value; /* the latest stored; NAN in a gap */
    int64_t seen_at_sample;
} series_state;

struct store_recorder {
    store_writer *writer;
    stored_run *stored;
    pl_index series_names;
    PL_LIST(series_state) series;
    int64_t samples;
    double thinned_at_s;
    atomic_size_t events;
    size_t alerts;
    bool series_overflowed;
};

typedef struct {
    stored_run *stored;
    store_run_job job;
} bound_job;

static bool write_bound_job(store *s, void *payload, pl_error *err)
{
    bound_job *bound = payload;
    return bound->stored->lost ||
           bound->job.write(s, bound->stored->run.id, bound->job.payload, err);
}

static void release_bound_job(void *payload)
{
    bound_job *bound = payload;
    if (bound->job.release)
        bound->job.release(bound->job.payload);
    free(bound);
}

void store_record(store_recorder *recorder, store_run_job job)
{
    bound_job *bound = PL_NEW(bound_job);
    *bound = (bound_job){ recorder->stored, job };
    store_writer_add(recorder->writer, (store_job){ write_bound_job, release_bound_job, bound,
                                                    job.size + sizeof *bound });
}

static bool write_beginning(store *s, void *payload, pl_error *err)
{
    stored_run *stored = payload;
    if (!store_insert_run(s, &stored->run, &stored->criteria, err))
        return false;
    stored->store = s;
    store_mark_live(s, stored->run.id, true);
    return true;
}

/* If the run's own row was lost, its id may go to another run, so nothing more is written. */
static void settle_beginning(void *payload)
{
    stored_run *stored = payload;
    int64_t found = 0;
    if (stored->store)
        sql_get_integer(stored->store, "SELECT id FROM runs WHERE id = ? AND started_at = ?",
                        SQL_WITH(SQL(stored->run.id), SQL(stored->run.started_at)), &found,
                        &(pl_error){ 0 });
    stored->lost = !found;
    stored->id = found;
}

store_recorder *store_recorder_begin(store_writer *writer, const pl_run *run,
                                     const pl_criteria *criteria)
{
    store_recorder *recorder = PL_NEW(store_recorder);
    recorder->writer = writer;
    recorder->stored = PL_NEW(stored_run);
    recorder->stored->run = pl_run_copy(run);
    recorder->stored->criteria = pl_criteria_copy(criteria);
    store_writer_add(writer, (store_job){ write_beginning, settle_beginning, recorder->stored, 0 });
    return recorder;
}

int64_t store_recorder_run_id(const store_recorder *recorder)
{
    return recorder->stored->id;
}

static bool write_nothing(store *s, void *payload, pl_error *err)
{
    (void)s, (void)payload, (void)err;
    return true;
}

static void release_stored_run(void *payload)
{
    stored_run *stored = payload;
    if (stored->store)
        store_mark_live(stored->store, stored->run.id, false);
    pl_run_clear(&stored->run);
    pl_criteria_clear(&stored->criteria);
    free(stored);
}

void store_recorder_close(store_recorder *recorder)
{
    store_writer_add(recorder->writer,
                     (store_job){ write_nothing, release_stored_run, recorder->stored, 0 });
    pl_index_clear(&recorder->series_names);
    free(recorder->series.items);
    free(recorder);
}

/* The payload of the small jobs: a few numbers and up to two strings. */
typedef struct {
    union {
        struct {
            uint32_t number;
            pl_series series;
        };
        pl_cycle cycle;
        pl_event_kind event_kind;
    };
    double time_s, value;
    char *name, *text;
} small_row;

static void release_small_row(void *payload)
{
    small_row *row = payload;
    free(row->name);
    free(row->text);
    free(row);
}

static void record_small_row(store_recorder *recorder,
                             bool (*write)(store *, int64_t, void *, pl_error *), small_row row,
                             const char *name, const char *text)
{
    row.name = pl_strdup(name);
    row.text = pl_strdup(text);
    store_record(recorder, (store_run_job){ write, release_small_row, pl_copy(&row, sizeof row),
                                            sizeof row });
}

static bool write_series(store *s, int64_t run_id, void *payload, pl_error *err)
{
    small_row *row = payload;
    row->series.name = row->name;
    return store_insert_series(s, run_id, row->number, &row->series, err);
}

/* The series' number, or PL_NONE if there is no room for it. */
static uint32_t series_number(store_recorder *recorder, const pl_measure *measure, double time_s)
{
    size_t length = strlen(measure->name);
    uint32_t number = pl_index_find(&recorder->series_names, measure->name, length);
    if (number != PL_NONE)
        return number;
    /* Breakdowns may fill only half of the room, so that they never crowd out what decides. */
    if (recorder->series.count >= (measure->decides ? MAX_SERIES : MAX_SERIES / 2)) {
        if (!recorder->series_overflowed)
            store_record_event(recorder, time_s, PL_EVENT_BLIND_SPOT,
                               "The run has too many series; some later ones were not recorded.");
        recorder->series_overflowed = true;
        return PL_NONE;
    }
    number = pl_index_add(&recorder->series_names, measure->name, length);
    PL_PUSH(recorder->series, (series_state){ NAN, -1 });
    pl_series series = { .unit = measure->unit,
                         .decides = measure->decides,
                         .exact = measure->exact };
    record_small_row(recorder, write_series, (small_row){ .number = number, .series = series },
                     measure->name, NULL);
    return number;
}

typedef struct {
    uint32_t series;
    double value;
} value_change;

typedef struct {
    int64_t n;
    pl_reading moment;
    PL_LIST(value_change) changes;
} sample_rows;

static bool write_sample(store *s, int64_t run_id, void *payload, pl_error *err)
{
    sample_rows *rows = payload;
    PL_EACH (changed, rows->changes)
        if (!store_insert_change(s, run_id, changed->series, rows->n, changed->value, err))
            return false;
    return store_insert_sample(s, run_id, rows->n, &rows->moment, err) &&
           sql_run(s, "UPDATE runs SET duration_s = ? WHERE id = ?",
                   SQL_WITH(SQL(rows->moment.time_s), SQL(run_id)), err);
}

static void release_sample(void *payload)
{
    free(((sample_rows *)payload)->changes.items);
    free(payload);
}

static void note_value(store_recorder *recorder, sample_rows *rows, uint32_t number, double value)
{
    series_state *state = &recorder->series.items[number];
    if (state->seen_at_sample == rows->n)
        return;
    if (value != state->value && !(isnan(value) && isnan(state->value)))
        PL_PUSH(rows->changes, (value_change){ number, value });
    *state = (series_state){ value, rows->n };
}

static bool write_thinning(store *s, int64_t run_id, void *payload, pl_error *err)
{
    double before_s = ((small_row *)payload)->time_s;
    return store_thin_readings(s, run_id, before_s, before_s / SAMPLES_KEPT, err);
}

void store_record_reading(store_recorder *recorder, double time_s, int32_t cycle, bool ends_cycle,
                          const pl_measures *measures)
{
    sample_rows *rows = PL_NEW(sample_rows);
    rows->n = recorder->samples++;
    rows->moment = (pl_reading){ .time_s = time_s, .cycle = cycle, .ends_cycle = ends_cycle };
    PL_EACH (measure, *measures) {
        uint32_t number =
            isfinite(measure->value) ? series_number(recorder, measure, time_s) : PL_NONE;
        if (number != PL_NONE)
            note_value(recorder, rows, number, measure->value);
    }
    for (uint32_t number = 0; number < recorder->series.count; number++)
        note_value(recorder, rows, number, NAN);
    store_record(recorder,
                 (store_run_job){ write_sample, release_sample, rows,
                                  sizeof *rows + rows->changes.capacity * sizeof(value_change) });

    if (recorder->samples % SAMPLES_PER_THINNING == 0) {
        if (recorder->thinned_at_s > 0)
            record_small_row(recorder, write_thinning,
                             (small_row){ .time_s = recorder->thinned_at_s }, NULL, NULL);
        recorder->thinned_at_s = time_s;
    }
}

static bool write_limit(store *s, int64_t run_id, void *payload, pl_error *err)
{
    small_row *row = payload;
    return sql_run(
        s, "UPDATE series SET limit_value = ?, limit_name = ? WHERE run_id = ? AND name = ?",
        SQL_WITH(SQL(row->value), SQL(row->text), SQL(run_id), SQL(row->name)), err);
}

void store_record_limit(store_recorder *recorder, const char *series, double limit,
                        const char *limit_name)
{
    record_small_row(recorder, write_limit, (small_row){ .value = limit }, series, limit_name);
}

static bool write_budget(store *s, int64_t run_id, void *payload, pl_error *err)
{
    small_row *row = payload;
    if (isinf(row->value))
        return sql_run(s, "DELETE FROM bounds WHERE run_id = ? AND kind = 'budget' AND series = ?",
                       SQL_WITH(SQL(run_id), SQL(row->name)), err);
    return store_insert_bound(s, run_id, "budget", &(pl_bound){ row->name, row->value }, err);
}

void store_record_budget(store_recorder *recorder, const char *series, double bytes)
{
    record_small_row(recorder, write_budget, (small_row){ .value = bytes }, series, NULL);
}

static bool write_cycle(store *s, int64_t run_id, void *payload, pl_error *err)
{
    small_row *row = payload;
    return store_insert_cycle(s, run_id, &row->cycle, row->name, err) &&
           sql_run(s, "UPDATE runs SET cycles = ? WHERE id = ?",
                   SQL_WITH(SQL(row->cycle.number), SQL(run_id)), err);
}

void store_record_cycle(store_recorder *recorder, int32_t number, const char *level, double start_s,
                        double end_s)
{
    record_small_row(recorder, write_cycle,
                     (small_row){ .cycle = { number, PL_NONE, start_s, end_s } }, level, NULL);
}

static bool write_event(store *s, int64_t run_id, void *payload, pl_error *err)
{
    small_row *row = payload;
    return store_insert_event(s, run_id, &(pl_event){ row->time_s, row->event_kind, row->text },
                              err);
}

void store_record_event(store_recorder *recorder, double time_s, pl_event_kind kind,
                        const char *text)
{
    size_t count = ++recorder->events;
    if (count > MAX_EVENTS)
        return;
    if (count == MAX_EVENTS) {
        kind = PL_EVENT_BLIND_SPOT;
        text = "The run has too many marks and notes; later ones were not recorded.";
    }
    record_small_row(recorder, write_event, (small_row){ .time_s = time_s, .event_kind = kind },
                     NULL, text);
}

static bool write_alert(store *s, int64_t run_id, void *payload, pl_error *err)
{
    return store_insert_alert(s, run_id, payload, err);
}

static void release_alert(void *payload)
{
    pl_alert_clear(payload);
    free(payload);
}

void store_record_alert(store_recorder *recorder, const pl_alert *alert)
{
    if (++recorder->alerts > MAX_EVENTS)
        return;
    pl_alert *copy = PL_NEW(pl_alert);
    *copy = pl_alert_copy(alert);
    store_record(recorder, (store_run_job){ write_alert, release_alert, copy, sizeof *copy });
}

static bool write_run(store *s, int64_t run_id, void *payload, pl_error *err)
{
    return store_update_run(s, run_id, payload, err);
}

static void release_run(void *payload)
{
    pl_run_clear(payload);
    free(payload);
}

void store_record_run(store_recorder *recorder, const pl_run *run)
{
    pl_run *copy = PL_NEW(pl_run);
    *copy = pl_run_copy(run);
    store_record(recorder, (store_run_job){ write_run, release_run, copy, sizeof *copy });
}
