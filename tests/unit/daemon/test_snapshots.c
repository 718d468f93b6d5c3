#include "tests/unit/unit.h"

#include "daemon/snapshots/epochs.h"
#include "daemon/snapshots/plan.h"
#include "probes/heap/heap_probe.h"

static void take(snapshot_plan *plan, double time_s, char *label, size_t rows)
{
    pl_snapshot snapshot = { time_s, 1, label, plan_census_due(plan, time_s) };
    store_snapshot batch = { .added.snapshots = { &snapshot, 1, 1 } };
    for (uint32_t stack = 0; stack < rows; stack++)
        PL_PUSH(batch.changes, (store_holding){ .stack = stack });
    plan_place(plan, &batch);
    PL_CLEAR(batch.changes);
    PL_CLEAR(batch.thinned);
}

static void run(snapshot_plan *plan, int ticks, double period_s, size_t rows)
{
    while (ticks--) {
        double time_s = (double)(plan->ticks + 1) * period_s;
        if (plan_snapshot_due(plan, time_s))
            take(plan, time_s, NULL, rows);
    }
}

static void any_run_keeps_enough_snapshots_evenly(void **state)
{
    static const struct {
        int ticks;
        double period_s;
    } runs[] = { { 300, 0.0005 }, { 5000, 0.001 }, { 960, 30 }, { 7 * 86400, 1 } };
    for (size_t i = 0; i < PL_COUNT(runs); i++) {
        snapshot_plan plan = { 0 };
        run(&plan, runs[i].ticks, runs[i].period_s, 10);
        assert_int_equal(plan.kept.count, PLAN_SNAPSHOTS);
        assert_int_equal(plan.kept.items[0].tick, 1);
        for (size_t k = 1; k < plan.kept.count; k++)
            assert_in_range(plan.kept.items[k].tick - plan.kept.items[k - 1].tick, 1,
                            runs[i].ticks / 50);
        assert_true(PL_LAST(plan.kept).time_s >= runs[i].ticks * runs[i].period_s - 60);
        plan_clear(&plan);
    }
}

static void wherever_a_run_ends_it_has_a_fresh_census_and_an_older_one(void **state)
{
    snapshot_plan plan = { 0 };
    run(&plan, 100, 1, 10);
    while (plan.ticks < 20000) {
        run(&plan, 7, 1, 10);
        double oldest = 0, latest = 0;
        PL_EACH (snapshot, plan.kept)
            if (snapshot->has_census) {
                latest = (double)snapshot->tick / (double)plan.ticks;
                oldest = oldest ? oldest : latest;
            }
        assert_true(latest > 0.92);
        assert_near(oldest, 0.73, 0.13);
    }
    plan_clear(&plan);
}

static void a_long_start_up_takes_no_snapshots_from_the_cycles(void **state)
{
    snapshot_plan plan = { 0 };
    run(&plan, 5000, 0.1, 10);
    plan_count_cycles(&plan);
    run(&plan, 300, 1000, 10);
    assert_int_equal(plan.kept.count, PLAN_SNAPSHOTS);
    assert_true(plan.kept.items[1].time_s >= 1000);
    plan_clear(&plan);
}

static void many_changing_stacks_get_fewer_snapshots(void **state)
{
    snapshot_plan plan = { 0 };
    run(&plan, 200, 30, 10000);
    assert_int_equal(plan.kept.count, PLAN_ROWS / 10000);
    run(&plan, 50, 30, 100000);
    assert_int_equal(plan.kept.count, PLAN_FEWEST_SNAPSHOTS);
    plan_clear(&plan);
}

static void labelled_snapshots_outlast_thinning_up_to_a_bound(void **state)
{
    snapshot_plan plan = { 0 };
    run(&plan, 2, 1, 10);
    take(&plan, 2.5, "boss", 10);
    run(&plan, 10000, 1, 10);
    assert_near(plan.kept.items[1].time_s, 2.5, 0);
    for (int i = 0; i < 1000; i++)
        take(&plan, 20000 + i, "again", 10);
    assert_int_equal(plan.kept.count, PLAN_SNAPSHOTS + PLAN_LABELLED);
    plan_clear(&plan);
}

static void a_window_holds_most_snapshots(void **state)
{
    snapshot_plan plan = { .window_s = 3600 };
    run(&plan, 7 * 86400, 1, 10);
    size_t within = 0;
    PL_EACH (snapshot, plan.kept)
        within += snapshot->time_s > 7 * 86400 - 3600;
    assert_in_range(within, 64, PLAN_SNAPSHOTS);
    plan_clear(&plan);
}

static void dear_snapshots_are_held_to_a_share_of_the_time(void **state)
{
    snapshot_plan plan = { 0 };
    run(&plan, 1, 1, 10);
    plan.snapshot_cost = (plan_cost){ .pacer = { .last_s = 1, .cost_s = 0.5 }, .spent_s = 3 };
    assert_false(plan_snapshot_due(&plan, 5));
    assert_true(plan_snapshot_due(&plan, 12));
    plan_clear(&plan);
}

static void an_epoch_is_a_stretch_a_level_and_a_phase(void **state)
{
    epoch_table table = { 0 };
    assert_int_equal(epochs_set_context(&table, "town", "load"), 0);
    assert_int_equal(epochs_set_context(&table, "townload", NULL), 1);
    assert_int_equal(epochs_set_context(&table, "town", "load"), 0);
    assert_int_equal(epochs_begin_period(&table, 1, 10), 2);
    pl_profile profile = { 0 };
    assert_int_equal(epochs_export(&table, 12, &profile), 0);
    assert_int_equal(profile.epochs.count, 3);
    assert_near(profile.epochs.items[1].to_s, 10, 0);
    assert_near(profile.epochs.items[2].to_s, 12, 0);
    assert_string_equal(profile.epochs.items[2].phase, "load");
    pl_profile_clear(&profile);
    assert_int_equal(epochs_export(&table, 15, &profile), 2); /* the open one again */
    assert_near(profile.epochs.items[0].to_s, 15, 0);
    pl_profile_clear(&profile);
    epochs_clear(&table);
}

static void endless_levels_cannot_overflow_the_epochs(void **state)
{
    epoch_table table = { 0 };
    for (int i = 0; !table.exhausted; i++) {
        char *level = pl_format("seed %d", i);
        assert_true(epochs_set_context(&table, level, NULL) < HEAP_PROBE_EPOCHS);
        free(level);
        if (i % 300 == 0 || i > 60000)
            assert_true(epochs_begin_period(&table, (uint64_t)i, i) < HEAP_PROBE_EPOCHS);
    }
    epochs_clear(&table);
}

static size_t snapshots_in_ten_seconds(double spent_s, bool counts_cycles)
{
    snapshot_plan plan = { .counts_cycles = counts_cycles, .snapshot_cost.spent_s = spent_s };
    size_t count = 0;
    for (int tick = 0; tick < 100; tick++)
        if (plan_snapshot_due(&plan, tick / 10.0)) {
            PL_PUSH(plan.kept, (planned_snapshot){ .tick = plan.ticks, .time_s = tick / 10.0 });
            count++;
        }
    plan_clear(&plan);
    return count;
}

static void dear_snapshots_are_spaced_out_unless_there_are_cycles(void **state)
{
    assert_in_range(snapshots_in_ten_seconds(0, false), 90, 100);
    assert_in_range(snapshots_in_ten_seconds(1, true), 90, 100);
    assert_in_range(snapshots_in_ten_seconds(1, false), PLAN_FEWEST_SNAPSHOTS, 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dear_snapshots_are_spaced_out_unless_there_are_cycles),
        cmocka_unit_test(any_run_keeps_enough_snapshots_evenly),
        cmocka_unit_test(wherever_a_run_ends_it_has_a_fresh_census_and_an_older_one),
        cmocka_unit_test(a_long_start_up_takes_no_snapshots_from_the_cycles),
        cmocka_unit_test(many_changing_stacks_get_fewer_snapshots),
        cmocka_unit_test(labelled_snapshots_outlast_thinning_up_to_a_bound),
        cmocka_unit_test(a_window_holds_most_snapshots),
        cmocka_unit_test(dear_snapshots_are_held_to_a_share_of_the_time),
        cmocka_unit_test(an_epoch_is_a_stretch_a_level_and_a_phase),
        cmocka_unit_test(endless_levels_cannot_overflow_the_epochs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
