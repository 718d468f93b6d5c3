#include "store/sqlite/recorder.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "store/sqlite/connection.h"
#include "store/sqlite/row_writes.h"

enum {
    MAX_SERIES = 512,
    SCREENSHOTS_AT_EACH_END = 8,
    MAX_EVENTS = 10000, /* and as many alerts */
    /* Each time this many samples have come, all before them are thinned to SAMPLES_KEPT. */
    SAMPLES_PER_THINNING = 200000,
    SAMPLES_KEPT = 100000,
};

/* The part of a recorder that the writer's thread uses. Its last job frees it. */
typedef struct stored_run {
    const struct stored_run *whole; /* for a further role, until it is written */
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
    store_recorder *whole; /* or NULL */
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
    sql_writes *to = SQL_WRITES(s, bound->stored->run.id, err);
    if (!bound->stored->lost)
        bound->job.write(to, bound->job.payload);
    return !to->failed;
}

static void release_bound_job(void *payload)
{
    PL_AUTO bound_job *bound = payload;
    bound->job.release(bound->job.payload);
}

void store_record(store_recorder *recorder, store_run_job job)
{
    bound_job *bound = PL_NEW(bound_job);
    *bound = (bound_job){ recorder->stored, job };
    store_writer_add(recorder->writer, (store_job){ write_bound_job, release_bound_job, bound,
                                                    job.size + sizeof *bound });
}

void store_record_kept(store_recorder *recorder, const sql_writes *kept)
{
    store_record(recorder, (store_run_job){ sql_write_kept, sql_free_kept,
                                            pl_copy(kept, sizeof *kept), kept->kept_bytes });
}

static bool write_beginning(store *s, void *payload, pl_error *err)
{
    stored_run *stored = payload;
    sql_writes *to = SQL_WRITES(s, 0, err);
    if (stored->whole && stored->whole->lost)
        return true;
    store_insert_run(to, &stored->run, stored->whole ? stored->whole->run.id : 0,
                     &stored->criteria);
    if (to->failed)
        return false;
    stored->store = s;
    if (!stored->whole)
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

static store_recorder *begin(store_writer *writer, const stored_run *whole, const pl_run *run,
                             const pl_criteria *criteria)
{
    store_recorder *recorder = PL_NEW(store_recorder);
    recorder->writer = writer;
    recorder->stored = PL_NEW(stored_run);
    recorder->stored->whole = whole;
    recorder->stored->run = pl_run_copy(run);
    recorder->stored->criteria = pl_criteria_copy(criteria);
    store_writer_add(writer, (store_job){ write_beginning, settle_beginning, recorder->stored, 0 });
    return recorder;
}

store_recorder *store_recorder_begin(store_writer *writer, const pl_run *run,
                                     const pl_criteria *criteria)
{
    return begin(writer, NULL, run, criteria);
}

store_recorder *store_recorder_begin_role(store_recorder *whole, const pl_run *run,
                                          const pl_criteria *criteria)
{
    store_recorder *recorder = begin(whole->writer, whole->stored, run, criteria);
    recorder->whole = whole;
    return recorder;
}

int64_t store_recorder_run_id(const store_recorder *recorder)
{
    return recorder->stored->id;
}

static void release_stored_run(void *payload)
{
    PL_AUTO stored_run *stored = payload;
    if (stored->store && !stored->whole)
        store_mark_live(stored->store, stored->run.id, false);
    pl_run_clear(&stored->run);
    pl_criteria_clear(&stored->criteria);
}

void store_recorder_close(store_recorder *recorder)
{
    store_writer_add(recorder->writer,
                     (store_job){ NULL, release_stored_run, recorder->stored, 0 });
    pl_index_clear(&recorder->series_names);
    free(recorder->series.items);
    free(recorder);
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
    sql_writes rows = { 0 };
    store_insert_series(&rows, number,
                        &(pl_series){ (char *)measure->name, measure->unit, measure->decides,
                                      .exact = measure->exact });
    store_record_kept(recorder, &rows);
    return number;
}

typedef struct {
    uint32_t series;
    double value;
} value_change;

/* Smaller than kept statements, since hours of these may wait for a locked file. */
typedef struct {
    int64_t n;
    pl_reading moment;
    PL_LIST(value_change) changes;
} sample_rows;

static void write_sample(sql_writes *to, void *payload)
{
    sample_rows *rows = payload;
    PL_EACH (changed, rows->changes)
        store_insert_change(to, changed->series, rows->n, changed->value);
    store_insert_sample(to, rows->n, &rows->moment);
    SQL_WRITE(to, "UPDATE runs SET duration_s = ?2 WHERE id = ?1", SQL(rows->moment.time_s));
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

static void write_thinning(sql_writes *to, void *payload)
{
    double before_s = *(double *)payload;
    to->failed = !store_thin_readings(to->s, to->key, before_s, before_s / SAMPLES_KEPT, to->err);
}

int64_t store_recorder_latest_reading(const store_recorder *recorder)
{
    return recorder->samples - 1;
}

void store_amend_reading(store_recorder *recorder, int64_t reading, double time_s,
                         const pl_measures *measures)
{
    PL_EACH (measure, *measures) {
        uint32_t number = series_number(recorder, measure, time_s);
        if (number == PL_NONE)
            continue;
        sql_writes rows = { 0 };
        SQL_WRITE(&rows, "REPLACE INTO changes VALUES (?, ?, ?, ?)", SQL(number), SQL(reading),
                  SQL(measure->value));
        SQL_WRITE(&rows, "INSERT OR IGNORE INTO changes VALUES (?, ?, ?, NULL)", SQL(number),
                  SQL(reading + 1));
        store_record_kept(recorder, &rows);
    }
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
            store_record(recorder,
                         (store_run_job){ write_thinning, free,
                                          pl_copy(&recorder->thinned_at_s, sizeof(double)), 0 });
        recorder->thinned_at_s = time_s;
    }
}

void store_record_limit(store_recorder *recorder, const char *series, double limit,
                        const char *limit_name)
{
    sql_writes rows = { 0 };
    SQL_WRITE(&rows,
              "UPDATE series SET limit_value = ?3, limit_name = ?4 WHERE run_id = ?1 AND name = ?2",
              SQL(series), SQL(limit), SQL(limit_name));
    store_record_kept(recorder, &rows);
}

void store_record_budget(store_recorder *recorder, const char *series, double bytes)
{
    sql_writes rows = { 0 };
    if (isinf(bytes))
        SQL_WRITE(&rows, "DELETE FROM bounds WHERE run_id = ? AND kind = 'budget' AND series = ?",
                  SQL(series));
    else
        store_insert_bound(&rows, "budget", series, bytes);
    store_record_kept(recorder, &rows);
}

void store_record_cycle(store_recorder *recorder, int32_t number, const char *level, double start_s,
                        double end_s)
{
    sql_writes rows = { 0 };
    store_insert_cycle(&rows, &(pl_cycle){ number, PL_NONE, start_s, end_s }, level);
    SQL_WRITE(&rows, "UPDATE runs SET cycles = ?2 WHERE id = ?1", SQL(number));
    store_record_kept(recorder, &rows);
}

void store_record_event(store_recorder *recorder, double time_s, pl_event_kind kind,
                        const char *text)
{
    recorder = recorder->whole ? recorder->whole : recorder;
    size_t count = ++recorder->events;
    if (count > MAX_EVENTS)
        return;
    if (count == MAX_EVENTS) {
        kind = PL_EVENT_BLIND_SPOT;
        text = "The run has too many marks and notes; later ones were not recorded.";
    }
    sql_writes rows = { 0 };
    store_insert_event(&rows, &(pl_event){ time_s, kind, (char *)text, NULL });
    store_record_kept(recorder, &rows);
}

void store_record_detailed_event(store_recorder *recorder, const pl_event *event)
{
    sql_writes rows = { 0 };
    store_insert_event(&rows, event);
    if (event->kind == PL_EVENT_SCREENSHOT)
        SQL_WRITE(
            &rows,
            "WITH shots AS (SELECT rowid AS n FROM events WHERE run_id = ?1 AND kind = "
            "'screenshot')"
            " DELETE FROM events WHERE rowid = (SELECT n FROM shots ORDER BY n LIMIT 1 OFFSET ?2)"
            " AND (SELECT count(*) FROM shots) > 2 * ?2",
            SQL(SCREENSHOTS_AT_EACH_END));
    store_record_kept(recorder, &rows);
}

void store_record_alert(store_recorder *recorder, const pl_alert *alert)
{
    if (++recorder->alerts > MAX_EVENTS)
        return;
    sql_writes rows = { 0 };
    store_insert_alert(&rows, alert);
    store_record_kept(recorder, &rows);
}

void store_record_run(store_recorder *recorder, const pl_run *run)
{
    sql_writes rows = { 0 };
    store_update_run(&rows, run);
    store_record_kept(recorder, &rows);
}

void store_record_failure(store_recorder *recorder, const pl_run *run, const pl_error *cause)
{
    pl_run failed = *run;
    failed.end = PL_END_ERROR;
    failed.end_detail = (char *)cause->message;
    pl_error err;
    if (cause->code != EBUSY) {
        store_record_run(recorder, &failed);
        if (store_writer_flush(recorder->writer, &err))
            return;
    }
    PL_AUTO char *marker = store_failure_marker(store_writer_path(recorder->writer), run);
    if (run->id && store_check_in_place(recorder->stored->store, &err))
        os_make_private_file(marker);
}
