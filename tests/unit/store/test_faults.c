/* The disk fails at SQLite's first read or write, then at its second, and so on. Whatever is under
 * way must then fail with a cause or succeed in full, and the file must stay whole. */
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "store/sqlite/housekeeping.h"
#include "store/sqlite/recorder.h"
#include "store/sqlite/sql.h"
#include "tests/unit/unit.h"

#define DB "soak.db"

enum { READINGS = 600, NEVER = -1 };

static _Atomic int calls_left = NEVER; /* from 0 on, every call fails */
static _Atomic bool injected;
static bool fails_reads;
static pl_error err;

static bool fails_now(int code)
{
    if (calls_left != 0) {
        calls_left -= calls_left != NEVER;
        return false;
    }
    errno = code;
    injected = true;
    return true;
}

#ifdef _WIN32
#include <windows.h>

static BOOL WINAPI faulty_write(HANDLE file, const void *bytes, DWORD size, DWORD *done,
                                OVERLAPPED *at)
{
    SetLastError(ERROR_DISK_FULL);
    return (fails_reads || !fails_now(ENOSPC)) && WriteFile(file, bytes, size, done, at);
}

static BOOL WINAPI faulty_read(HANDLE file, void *bytes, DWORD size, DWORD *done, OVERLAPPED *at)
{
    SetLastError(ERROR_IO_DEVICE);
    return (!fails_reads || !fails_now(EIO)) && ReadFile(file, bytes, size, done, at);
}

static int hook_system_calls(void **state)
{
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    return vfs->xSetSystemCall(vfs, "WriteFile", (sqlite3_syscall_ptr)faulty_write) |
           vfs->xSetSystemCall(vfs, "ReadFile", (sqlite3_syscall_ptr)faulty_read);
}
#else
static ssize_t faulty_write(int fd, const void *bytes, size_t size, off_t offset)
{
    return !fails_reads && fails_now(ENOSPC) ? -1 : pwrite(fd, bytes, size, offset);
}

static ssize_t faulty_read(int fd, void *bytes, size_t size, off_t offset)
{
    return fails_reads && fails_now(EIO) ? -1 : pread(fd, bytes, size, offset);
}

/* The library uses one of each pair. */
static int hook_system_calls(void **state)
{
    sqlite3_vfs *vfs = sqlite3_vfs_find(NULL);
    return vfs->xSetSystemCall(vfs, "pwrite", (sqlite3_syscall_ptr)faulty_write) |
           vfs->xSetSystemCall(vfs, "pwrite64", (sqlite3_syscall_ptr)faulty_write) |
           vfs->xSetSystemCall(vfs, "pread", (sqlite3_syscall_ptr)faulty_read) |
           vfs->xSetSystemCall(vfs, "pread64", (sqlite3_syscall_ptr)faulty_read);
}
#endif

static int64_t ask(const char *sql)
{
    store *s = store_open(DB, STORE_CREATE, &err);
    assert_non_null(s);
    int64_t answer = -1;
    assert_true(sql_get_integer(s, sql, NULL, &answer, &err));
    store_close(s);
    return answer;
}

static bool save_run(void)
{
    pl_recording recording = { .run = { .name = pl_strdup("arena"), .duration_s = READINGS } };
    pl_series series = { .name = pl_strdup("heap/malloc") };
    for (int i = 0; i < READINGS; i++)
        PL_PUSH(series.readings, (pl_reading){ i, i, PL_NO_CYCLE, false });
    PL_PUSH(recording.series, series);
    PL_PUSH(recording.profile.snapshots, (pl_snapshot){ .cycle = PL_NO_CYCLE });
    pl_stack stack = { .heap = pl_strdup("malloc") };
    PL_PUSH(stack.usage, (pl_usage){ 0, 64, 1 });
    PL_PUSH(recording.profile.stacks, stack);
    store *s = store_open(DB, STORE_CREATE, &err);
    bool ok = s && store_save(s, &recording, &err);
    store_close(s);
    pl_recording_clear(&recording);
    return ok;
}

/* The readings of a run, each of which must have its own time as its value; or -1. */
static int count_readings(int64_t id)
{
    pl_recording recording = { 0 };
    pl_readings scratch = { 0 };
    const pl_readings *readings = NULL;
    store *s = store_open(DB, STORE_READ, &err);
    if (s && store_load(s, id, NULL, &recording, &err))
        readings = !recording.series.count
                       ? &scratch
                       : pl_recording_readings(&recording, recording.series.items, &scratch, &err);
    int count = readings ? (int)readings->count : -1;
    for (int i = 0; i < count; i++)
        assert_near(readings->items[i].value, readings->items[i].time_s, 0);
    free(scratch.items);
    pl_recording_clear(&recording);
    store_close(s);
    return count;
}

/* Each try starts from a file with one run, or from none. check is called with a sound disk. */
static void sweep(bool reads, bool with_run, bool (*attempt)(void), void (*check)(bool succeeded))
{
    int failures = 0;
    fails_reads = reads;
    injected = true;
    for (int first_fault = 0; injected; first_fault++) {
        remove(DB), remove(DB "-wal"), remove(DB "-shm"), remove(DB "-journal");
        assert_true(!with_run || save_run());
        *err.message = 0;
        injected = false;
        calls_left = first_fault;
        bool succeeded = attempt();
        calls_left = NEVER;
        failures += !succeeded;
        if (!succeeded && (!injected || !*err.message))
            fail_msg("at call %d: \"%s\"", first_fault, err.message);
        assert_int_equal(ask("SELECT count(*) FROM pragma_integrity_check WHERE "
                             "integrity_check != 'ok'"),
                         0);
        assert_int_equal(ask("SELECT count(*) FROM pragma_foreign_key_check"), 0);
        check(succeeded);
    }
    assert_true(failures >= 3);
}

static bool create(void)
{
    store *s = store_open(DB, STORE_CREATE, &err);
    store_close(s);
    return s != NULL;
}

static void check_usable(bool succeeded)
{
    assert_true(save_run());
    assert_int_equal(count_readings(1), READINGS);
}

static void a_file_whose_making_failed_can_be_made_later(void **state)
{
    sweep(false, false, create, check_usable);
}

static void check_all_or_nothing(bool succeeded)
{
    assert_int_equal(ask("SELECT count(*) FROM runs"), 1 + succeeded);
    assert_int_equal(ask("SELECT count(*) FROM stack_usage"), 1 + succeeded);
    assert_int_equal(count_readings(1), READINGS);
    assert_int_equal(count_readings(2), succeeded ? READINGS : -1);
}

static void a_run_is_saved_whole_or_not_at_all(void **state)
{
    sweep(false, true, save_run, check_all_or_nothing);
    sweep(true, true, save_run, check_all_or_nothing);
}

static bool load(void)
{
    int count = count_readings(1);
    assert_true(count == READINGS || count == -1);
    return count == READINGS;
}

static void check_untouched(bool succeeded)
{
    assert_int_equal(count_readings(1), READINGS);
}

static void a_failed_read_never_passes_for_a_shorter_run(void **state)
{
    sweep(true, true, load, check_untouched);
}

static int committed;

static bool record_live_run(void)
{
    committed = 0;
    store_writer *writer = store_writer_open(DB, &err);
    if (!writer)
        return false;
    store_recorder *recorder =
        store_recorder_begin(writer, &(pl_run){ .name = "live" }, &(pl_criteria){ 0 });
    for (int i = 0; i < 6; i++) {
        pl_measure measure = { .name = "heap/malloc", .value = i };
        store_record_reading(recorder, i, PL_NO_CYCLE, false, &(pl_measures){ &measure, 1, 1 });
        if (i % 2 && store_writer_flush(writer, &err) && !store_writer_losses(writer, &err))
            committed = i + 1;
    }
    bool ok = !store_writer_losses(writer, &err);
    store_recorder_close(recorder);
    store_writer_close(writer);
    return ok;
}

static void check_committed(bool succeeded)
{
    assert_int_equal(count_readings(1), READINGS);
    assert_int_equal(succeeded, committed == 6);
    assert_true(!committed || count_readings(2) >= committed);
}

static void a_live_run_keeps_what_was_committed_and_reports_the_loss(void **state)
{
    sweep(false, true, record_live_run, check_committed);
}

static bool thin(void)
{
    store *s = store_open(DB, STORE_UPDATE, &err);
    bool ok = s && store_thin_run(s, &(pl_run){ 1, .duration_s = READINGS }, 50, "thinned", &err);
    store_close(s);
    return ok;
}

static void check_thinned(bool succeeded)
{
    assert_in_range(count_readings(1), 50, READINGS);
    assert_true(succeeded || (!ask("SELECT count(*) FROM retention") && thin()));
    assert_in_range(count_readings(1), 50, 52);
    assert_int_equal(ask("SELECT count(*) FROM events"), 1);
}

static void thinning_that_is_cut_short_is_finished_later(void **state)
{
    sweep(false, true, thin, check_thinned);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        unit_test_in_scratch(a_file_whose_making_failed_can_be_made_later),
        unit_test_in_scratch(a_run_is_saved_whole_or_not_at_all),
        unit_test_in_scratch(a_failed_read_never_passes_for_a_shorter_run),
        unit_test_in_scratch(a_live_run_keeps_what_was_committed_and_reports_the_loss),
        unit_test_in_scratch(thinning_that_is_cut_short_is_finished_later),
    };
    return cmocka_run_group_tests(tests, hook_system_calls, NULL);
}
