#include <math.h>

#include "store/sqlite/recorder.h"
#include "store/sqlite/row_writes.h"
#include "tests/unit/unit.h"

#define DB "soak.db"

typedef struct {
    store_writer *writer;
    store_recorder *recorder;
} live_run;

static pl_error err;

static live_run begin(void)
{
    store_writer *writer = store_writer_open(DB, &err);
    assert_non_null(writer);
    pl_criteria criteria = pl_criteria_default();
    pl_bound_set(&criteria.budgets, "heap/malloc", 99);
    live_run run = { writer,
                     store_recorder_begin(writer, &(pl_run){ .name = "arena" }, &criteria) };
    pl_criteria_clear(&criteria);
    return run;
}

static void finish(live_run run)
{
    store_recorder_close(run.recorder);
    store_writer_close(run.writer);
}

/* NAN leaves a series out of the reading. */
static void record(live_run run, double time_s, double first, double second)
{
    pl_measure both[] = { { .name = "first", .value = first },
                          { .name = "second", .value = second } };
    store_record_reading(run.recorder, time_s, (int32_t)time_s, true, &(pl_measures){ both, 2, 2 });
}

static pl_readings load(size_t series, double window_s)
{
    store *s = store_open(DB, STORE_READ, &err);
    pl_recording recording = { 0 };
    pl_readings readings = { 0 };
    assert_true(store_load(s, 1, &(store_load_options){ .window_s = window_s }, &recording, &err));
    assert_non_null(
        pl_recording_readings(&recording, &recording.series.items[series], &readings, &err));
    pl_recording_clear(&recording);
    store_close(s);
    return readings;
}

static void assert_readings(pl_readings readings, const double (*expected)[2], size_t count)
{
    assert_int_equal(readings.count, count);
    for (size_t i = 0; i < count; i++) {
        assert_near(readings.items[i].time_s, expected[i][0], 0);
        assert_near(readings.items[i].value, expected[i][1], 0);
    }
    free(readings.items);
}

static int64_t ask(const char *sql)
{
    store *s = store_open(DB, STORE_READ, &err);
    int64_t answer = -1;
    assert_true(sql_get_integer(s, sql, NULL, &answer, &err));
    store_close(s);
    return answer;
}

static void a_missed_reading_is_a_gap_and_a_flat_series_costs_nothing(void **state)
{
    live_run run = begin();
    record(run, 1, 7, NAN);
    record(run, 2, 7, 0);
    record(run, 3, NAN, 0);
    record(run, 4, 7, 0);
    record(run, 5, 8, 0);
    finish(run);
    assert_readings(load(0, 0), (const double[][2]){ { 1, 7 }, { 2, 7 }, { 4, 7 }, { 5, 8 } }, 4);
    assert_readings(load(1, 1.5), (const double[][2]){ { 4, 0 }, { 5, 0 } }, 2);
    assert_int_equal(ask("SELECT count(*) FROM changes WHERE series = 1"), 1);
    assert_int_equal(ask("SELECT sum(value) FROM readings"), 29);
    assert_int_equal(ask("SELECT count(*) FROM readings"), 8);
}

static void thinning_keeps_true_values(void **state)
{
    live_run run = begin();
    for (int t = 0; t < 100; t++) {
        record(run, t, t * t, t < 15 ? 1 : 2);
        store_record_cycle(run.recorder, t, "town", t - 0.5, t);
    }
    finish(run);
    store *s = store_open(DB, STORE_UPDATE, &err);
    assert_true(store_thin_readings(s, 1, 98, 40, &err));
    store_close(s);
    assert_readings(
        load(0, 0),
        (const double[][2]){ { 0, 0 }, { 40, 1600 }, { 80, 6400 }, { 98, 9604 }, { 99, 9801 } }, 5);
    assert_readings(load(1, 0),
                    (const double[][2]){ { 0, 1 }, { 40, 2 }, { 80, 2 }, { 98, 2 }, { 99, 2 } }, 5);
    assert_int_equal(ask("SELECT count(*) FROM changes"), 7);
    assert_int_equal(ask("SELECT count(*) FROM cycles"), 5);
}

static pl_end end_of_run(void)
{
    store *s = store_open(DB, STORE_READ, &err);
    pl_run run;
    assert_true(store_load_run(s, 1, &run, &err));
    pl_end end = run.end;
    pl_run_clear(&run);
    store_close(s);
    return end;
}

static void a_run_is_interrupted_once_its_recorder_has_gone(void **state)
{
    live_run run = begin();
    assert_true(store_writer_flush(run.writer, &err));
    assert_int_equal(store_recorder_run_id(run.recorder), 1);
    assert_int_equal(end_of_run(), PL_END_RUNNING);
    finish(run);
    assert_int_equal(end_of_run(), PL_END_INTERRUPTED);
}

static bool fail_to_write(store *s, void *payload, pl_error *cause)
{
    return pl_fail(cause, "the disk is on fire");
}

static void a_lost_transaction_is_told_and_later_ones_succeed(void **state)
{
    live_run run = begin();
    assert_true(store_writer_flush(run.writer, &err));
    store_writer_add(run.writer, (store_job){ .write = fail_to_write });
    store_writer_flush(run.writer, &err);
    assert_int_equal(store_writer_losses(run.writer, &err), 1);
    assert_contains(err.message, "on fire");
    record(run, 1, 2, 3);
    assert_true(store_writer_flush(run.writer, &err));
    finish(run);
    assert_int_equal(ask("SELECT count(*) FROM readings"), 2);
}

static void add_series(pl_recording *recording, const char *name, double first_s)
{
    pl_series series = { .name = pl_strdup(name), .decides = true };
    for (int i = 0; i < 2; i++)
        PL_PUSH(series.readings, (pl_reading){ first_s + i, 5, PL_NO_CYCLE, false });
    PL_PUSH(recording->series, series);
}

static void a_saved_recording_comes_back_with_each_series_own_times(void **state)
{
    pl_recording recording = { .run = { .name = pl_strdup("7"), .end = PL_END_COMPLETED } };
    add_series(&recording, "import/a", 10);
    add_series(&recording, "import/b", 10);
    add_series(&recording, "import/c", 0.5);
    store *s = store_open(DB, STORE_CREATE, &err);
    assert_true(store_save(s, &recording, &err));
    assert_true(store_save(s, &recording, &err));
    int64_t id;
    assert_true(store_find_run(s, "1", &id, &err) && id == 1);
    assert_true(store_find_run(s, "7", &id, &err) && id == 2);
    assert_true(store_find_run(s, NULL, &id, &err) && id == 2);
    assert_false(store_find_run(s, "3", &id, &err));
    store_close(s);
    pl_recording_clear(&recording);
    assert_readings(load(1, 0), (const double[][2]){ { 10, 5 }, { 11, 5 } }, 2);
    assert_readings(load(2, 0), (const double[][2]){ { 0.5, 5 }, { 1.5, 5 } }, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        unit_test_in_scratch(a_missed_reading_is_a_gap_and_a_flat_series_costs_nothing),
        unit_test_in_scratch(thinning_keeps_true_values),
        unit_test_in_scratch(a_run_is_interrupted_once_its_recorder_has_gone),
        unit_test_in_scratch(a_lost_transaction_is_told_and_later_ones_succeed),
        unit_test_in_scratch(a_saved_recording_comes_back_with_each_series_own_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
