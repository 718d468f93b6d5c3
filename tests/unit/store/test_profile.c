#include "tests/unit/unit.h"

#include "store/sqlite/profile.h"
#include "store/sqlite/sql.h"

static pl_error err;

static int64_t number_from(store *s, const char *sql)
{
    int64_t number = -1;
    assert_true(sql_get_integer(s, sql, NULL, &number, &err));
    return number;
}

static store *save_example(void)
{
    pl_recording recording = { .run.name = pl_strdup("example") };
    pl_profile *profile = &recording.profile;
    profile->ages_estimated = true;
    PL_PUSH(profile->modules, (pl_module){ pl_strdup("/bin/game"), pl_strdup("ab12"), NULL });
    pl_location location = { .offset = 0x40 };
    PL_PUSH(location.frames, (pl_frame){ pl_strdup("inner"), pl_strdup("a.c"), 3, true });
    PL_PUSH(location.frames, (pl_frame){ pl_strdup("outer"), NULL, 0, false });
    PL_PUSH(profile->locations, location);
    PL_PUSH(profile->locations, (pl_location){ .module = PL_NONE, .offset = UINT64_MAX });
    for (int i = 0; i < 3; i++)
        PL_PUSH(profile->snapshots, (pl_snapshot){ i, PL_NO_CYCLE, NULL, i == 2 });
    PL_PUSH(profile->epochs, (pl_epoch){ 0, 2, pl_strdup("town"), NULL });
    pl_stack stack = { .heap = pl_strdup("malloc"), .label = pl_strdup("BackTrace7") };
    PL_PUSH(stack.locations, 0);
    PL_PUSH(stack.locations, 1);
    PL_PUSH(stack.usage, (pl_usage){ 1, 5000000000, 2 });
    PL_PUSH(stack.cohorts, (pl_cohort){ 2, 0, 5000000000, 2 });
    PL_PUSH(stack.shared_with_last, 0);
    PL_PUSH(stack.shared_with_last, 2);
    PL_PUSH(profile->stacks, stack);
    PL_PUSH(profile->stacks, (pl_stack){ .heap = pl_strdup("mmap") });
    store *s = store_open("runs.db", STORE_CREATE, &err);
    assert_true(store_save(s, &recording, &err));
    pl_recording_clear(&recording);
    return s;
}

static void a_profile_comes_back_as_it_was_saved(void **state)
{
    store *s = save_example();
    pl_profile profile = { 0 };
    assert_true(store_load_profile(s, 1, &profile, &err));
    assert_true(profile.ages_estimated && !profile.sampled);
    const pl_stack *stack = profile.stacks.items;
    pl_shown_frames frames = { 0 };
    pl_stack_frames(&profile, stack, &frames);
    assert_int_equal(frames.count, 3);
    assert_true(frames.items[0].source.inlined && frames.items[0].source.line == 3);
    assert_string_equal(frames.items[1].module, "game");
    assert_true(!frames.items[2].module && frames.items[2].offset == UINT64_MAX);
    assert_int_equal(pl_stack_usage_at(stack, 0).bytes, 0);
    assert_int_equal(pl_stack_usage_at(stack, 2).bytes, 5000000000);
    assert_string_equal(profile.epochs.items[stack->cohorts.items->epoch].level, "town");
    assert_int_equal(PL_LAST(stack->shared_with_last), 2);
    assert_int_equal(stack[1].locations.count + stack[1].shared_with_last.count, 0);
    assert_int_equal(profile.snapshots.items->cycle, PL_NO_CYCLE);
    PL_CLEAR(frames);
    pl_profile_clear(&profile);
    store_close(s);
}

static void the_views_spell_it_out_and_a_deleted_run_leaves_nothing(void **state)
{
    store *s = save_example();
    assert_int_equal(number_from(s, "SELECT count(*) FROM stack_frames"), 3);
    assert_int_equal(number_from(s, "SELECT sum(blocks) FROM stack_usage"), 4);
    assert_int_equal(number_from(s, "SELECT blocks FROM survivors WHERE level = 'town'"), 2);
    assert_true(sql_run(s, "DELETE FROM runs", NULL, &err));
    pl_profile profile = { 0 };
    assert_true(store_load_profile(s, 1, &profile, &err));
    assert_memory_equal(&profile, &(pl_profile){ 0 }, sizeof profile);
    assert_int_equal(number_from(s, "SELECT count(*) FROM stack_changes"), 0);
    store_close(s);
}

static void lost_rows_leave_no_dangling_reference(void **state)
{
    store *s = save_example();
    assert_true(sql_run(s, "DELETE FROM modules", NULL, &err));
    assert_true(sql_run(s, "DELETE FROM epochs", NULL, &err));
    assert_true(sql_run(s, "DELETE FROM locations WHERE number = 1", NULL, &err));
    pl_profile profile = { 0 };
    assert_true(store_load_profile(s, 1, &profile, &err));
    assert_int_equal(profile.locations.items->module, PL_NONE);
    assert_int_equal(profile.stacks.items->locations.count, 1);
    assert_int_equal(profile.stacks.items->cohorts.count, 0);
    pl_profile_clear(&profile);

    assert_true(sql_run(s, "UPDATE stacks SET number = 1 << 40 WHERE number = 1", NULL, &err));
    assert_false(store_load_profile(s, 1, &profile, &err));
    assert_contains(err.message, "damaged");
    pl_profile_clear(&profile);
    store_close(s);
}

enum { STACKS = 5, SNAPSHOTS = 40 };

/* Stack n changes at every (n + 1)th snapshot, now and then to nothing. */
static int64_t held_by(uint32_t stack, uint32_t snapshot)
{
    return (snapshot / (stack + 1) + 1) % 4 * 100;
}

static void thinning_keeps_what_each_remaining_snapshot_held(void **state)
{
    store_writer *writer = store_writer_open("runs.db", &err);
    store_recorder *recorder =
        store_recorder_begin(writer, &(pl_run){ .name = "live" }, &(pl_criteria){ 0 });
    for (uint32_t number = 0; number < SNAPSHOTS; number++) {
        store_snapshot batch = { .number = number, .dropped_census = PL_NONE };
        PL_PUSH(batch.added.snapshots, (pl_snapshot){ .time_s = number });
        for (uint32_t stack = 0; stack < STACKS; stack++) {
            if (!number)
                PL_PUSH(batch.added.stacks, (pl_stack){ .heap = pl_strdup("malloc") });
            if (number % (stack + 1) == 0)
                PL_PUSH(batch.changes, (store_holding){ stack, 0, held_by(stack, number), 0 });
        }
        if (number % 3 == 0 && number) {
            PL_PUSH(batch.thinned, number - 2);
            PL_PUSH(batch.thinned, number - 1);
        }
        store_record_snapshot(recorder, &batch);
    }
    store_recorder_close(recorder);
    store_writer_close(writer);

    store *s = store_open("runs.db", STORE_READ, &err);
    pl_profile profile = { 0 };
    assert_true(store_load_profile(s, 1, &profile, &err));
    assert_int_equal(profile.snapshots.count, 14);
    for (uint32_t stack = 0; stack < STACKS; stack++)
        for (uint32_t i = 0; i < profile.snapshots.count; i++)
            assert_int_equal(pl_stack_usage_at(&profile.stacks.items[stack], i).bytes,
                             held_by(stack, 3 * i));
    pl_profile_clear(&profile);
    store_close(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        unit_test_in_scratch(a_profile_comes_back_as_it_was_saved),
        unit_test_in_scratch(the_views_spell_it_out_and_a_deleted_run_leaves_nothing),
        unit_test_in_scratch(lost_rows_leave_no_dangling_reference),
        unit_test_in_scratch(thinning_keeps_what_each_remaining_snapshot_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
