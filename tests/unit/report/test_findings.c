#include "tests/unit/unit.h"

#include <math.h>

#include "report/findings/findings.h"
#include "report/stacks/holding.h"
#include "tests/unit/report/curves.h"
#include "tests/unit/report/soak_nights.h"

static pl_recording night;
static findings found;

static int begin(void **state)
{
    night = night_new();
    return 0;
}

static int finish(void **state)
{
    findings_clear(&found);
    pl_recording_clear(&night);
    return 0;
}

#define assert_concludes(expected_verdict, expected_status)      \
    do {                                                         \
        pl_error err;                                            \
        findings_clear(&found);                                  \
        assert_true(findings_build(&night, NULL, &found, &err)); \
        assert_int_equal(found.verdict, expected_verdict);       \
        assert_int_equal(found.exit_status, expected_status);    \
    } while (0)

static void a_run_without_readings_is_undecided(void **state)
{
    assert_concludes(PL_UNDECIDED, 4);
    assert_null(found.lead);
}

static void only_deciding_series_can_fail_a_run(void **state)
{
    night_add(&night, "process/private", night_cache);
    night_add(&night, "process/rss", night_leak);
    assert_concludes(PL_BOUNDED, 0);
    assert_int_equal(findings_series(&found, "process/rss")->trend.verdict, PL_LEAK);
    assert_near(found.warm_up_s, 3 * PL_HOUR_S, 0.4 * PL_HOUR_S);
    night_add(&night, "heap/pool", night_leak);
    assert_concludes(PL_LEAK, 1);
    assert_string_equal(found.lead->series->name, "heap/pool");
}

static void any_deciding_series_can_leave_a_run_undecided(void **state)
{
    night_add(&night, "process/private", night_flat);
    night_add(&night, "process/rss", night_bending);
    assert_concludes(PL_BOUNDED, 0);
    night_add(&night, "process/fds", night_bending);
    assert_concludes(PL_UNDECIDED, 4);
    assert_string_equal(found.lead->series->name, "process/fds");
}

static void seven_cycles_show_nothing_to_level_off(void **state)
{
    pl_series *private = night_add(&night, "process/private", night_flat);
    PL_EACH (reading, private->readings) {
        reading->ends_cycle = reading->cycle % 85 == 0;
        reading->cycle = (reading->cycle + 84) / 85;
    }
    assert_concludes(PL_UNDECIDED, 4);
    assert_int_equal(found.lead->trend.rule, RULE_FEW_CYCLES);
}

static void a_seldom_read_heap_holds_a_run_back_only_if_it_grew(void **state)
{
    night_add(&night, "process/private", night_flat);
    night_add(&night, "heap/idle", night_flat)->readings.count = 3;
    assert_concludes(PL_BOUNDED, 0);
    night_add(&night, "heap/busy", night_leak)->readings.count = 3;
    assert_concludes(PL_UNDECIDED, 4);
}

static void a_heap_that_appears_at_the_end_has_had_no_time_to_fill(void **state)
{
    night_add(&night, "process/private", night_flat);
    pl_series *late = night_add(&night, "heap/credits", night_leak);
    PL_EACH (reading, late->readings)
        reading->time_s = 0.95 * NIGHT_S + 0.05 * reading->time_s;
    assert_concludes(PL_UNDECIDED, 4);
}

/* One cycle takes three times as long as all the others together. */
static void stall_in(int32_t stalled)
{
    double each_s = NIGHT_S / NIGHT_CYCLES, start_s = 0;
    for (int32_t n = 1; n <= NIGHT_CYCLES; n++) {
        night.run.duration_s = start_s + (n == stalled ? 3 * NIGHT_S : each_s);
        PL_PUSH(night.cycles, (pl_cycle){ n, PL_NONE, start_s, night.run.duration_s });
        PL_EACH (series, night.series)
            series->readings.items[n - 1].time_s = night.run.duration_s;
        start_s = night.run.duration_s;
    }
}

static double slower_from_halfway(double progress)
{
    return night_leak(0.6 * fmax(progress - 0.5, 0));
}

static void a_stall_does_not_make_the_faster_leak_the_slower(void **state)
{
    night_add(&night, "heap/late", slower_from_halfway);
    night_add(&night, "heap/fast", night_leak);
    stall_in(NIGHT_CYCLES / 4);
    assert_concludes(PL_LEAK, 1);
    assert_string_equal(found.lead->series->name, "heap/fast");
}

static void a_stall_does_not_make_a_late_loss_an_early_one(void **state)
{
    stall_in(NIGHT_CYCLES - 5);
    PL_PUSH(night.profile.epochs, (pl_epoch){ .to_s = 0.1 * NIGHT_S });
    PL_PUSH(night.profile.epochs, (pl_epoch){ .to_s = 0.9 * NIGHT_S });
    for (uint32_t epoch = 0; epoch < 2; epoch++) {
        pl_marks marks = { .losses = { &(pl_loss){ epoch, 800, 100 }, 1, 1 } };
        assert_int_equal(holding_is_still_losing(&night, &marks), epoch);
    }
}

static void a_broken_test_never_passes(void **state)
{
    night_add(&night, "process/private", night_flat);
    night.run.end = PL_END_TARGET_EXITED;
    assert_concludes(PL_BOUNDED, 0);
    night.run.target_failed = true;
    assert_concludes(PL_UNDECIDED, 3);
    night_add(&night, "heap/malloc", night_leak);
    assert_concludes(PL_LEAK, 3);
    night.run.end = PL_END_ERROR;
    assert_concludes(PL_LEAK, 2);
}

static void a_budget_fails_a_run_unless_it_only_warns(void **state)
{
    night_add(&night, "process/private", night_cache);
    pl_bound_set(&night.criteria.budgets, "process/private", 120 * PL_MIB);
    assert_concludes(PL_BOUNDED, 1);
    assert_near(found.lead->over_budget_at_s, 2 * PL_HOUR_S, 61);
    night.criteria.budgets_only_warn = true;
    assert_concludes(PL_BOUNDED, 0);
    assert_true(found.over_budget);
}

static void the_nearest_limit_is_the_one_to_reach(void **state)
{
    night_add(&night, "process/private", night_leak)->limit = 400 * PL_MIB;
    assert_concludes(PL_LEAK, 1);
    assert_near(found.lead->trend.time_to_limit_s, 20 * PL_HOUR_S, 60);
    pl_bound_set(&night.criteria.budgets, "process/private", 250 * PL_MIB);
    assert_concludes(PL_LEAK, 1);
    assert_near(found.lead->trend.time_to_limit_s, 5 * PL_HOUR_S, 60);
    assert_string_equal(found.lead->limit_name, "its budget");
}

static void a_plateau_at_the_systems_limit_is_not_bounded(void **state)
{
    night_add(&night, "process/private", night_flat)->limit = 101 * PL_MIB;
    assert_concludes(PL_UNDECIDED, 4);
    night_add(&night, "process/fds", night_cache)->limit = night_cache(1);
    assert_concludes(PL_LEAK, 1);
    assert_int_equal(found.lead->trend.rule, RULE_MET_LIMIT);
}

static void tolerated_growth_is_reported_but_passes(void **state)
{
    night_add(&night, "process/private", night_leak);
    night.criteria.tolerate = (pl_rate){ 11 * PL_MIB, false };
    assert_concludes(PL_BOUNDED, 0);
    assert_true(found.lead->tolerated && found.lead->trend.verdict == PL_LEAK);
    night.criteria.tolerate = (pl_rate){ 9 * PL_MIB, false };
    assert_concludes(PL_LEAK, 1);
    night.criteria.tolerate = (pl_rate){ 180 * PL_KIB, true };
    assert_concludes(PL_BOUNDED, 0);
    night.criteria.tolerate = (pl_rate){ 160 * PL_KIB, true };
    assert_concludes(PL_LEAK, 1);
}

static void a_declared_ceiling_withholds_the_verdict(void **state)
{
    night_add(&night, "process/private", night_leak);
    pl_bound_set(&night.criteria.ceilings, "process/private", PL_GIB);
    assert_concludes(PL_UNDECIDED, 4);
    assert_near(found.lead->trend.wait_s, 82.4 * PL_HOUR_S, PL_HOUR_S);
    pl_bound_set(&night.criteria.ceilings, "process/private", 150 * PL_MIB);
    assert_concludes(PL_LEAK, 1);
}

static double leak_in_the_last_hour(double progress)
{
    return night_leak(fmax(0, progress - 0.96));
}

static void a_window_judges_only_the_latest_time(void **state)
{
    night_add(&night, "process/private", leak_in_the_last_hour);
    assert_concludes(PL_UNDECIDED, 4);
    night.criteria.window_s = PL_HOUR_S;
    assert_concludes(PL_LEAK, 1);
    assert_int_equal(found.lead->samples, NIGHT_CYCLES);
}

static double all_of_the_growth(double progress)
{
    return night_leak(progress) - night_leak(0);
}

static double growth_that_stops(double progress)
{
    return night_cache(progress) - night_cache(0);
}

static double shrinking(double progress)
{
    return night_leak(1 - progress);
}

/* Swings of 60 MiB in no order, which hide a leak of a few. */
static double swinging(double progress)
{
    return night_flat(progress) + 60 * PL_MIB * fmod(fabs(4e4 * sin(9e3 * progress)), 1);
}

static double small_leak(double progress)
{
    return 2 * PL_MIB * progress;
}

static double swinging_with_small_leak(double progress)
{
    return swinging(progress) + small_leak(progress);
}

static void keep_every(pl_series *series, size_t stride)
{
    pl_readings *readings = &series->readings;
    readings->count /= stride;
    for (size_t i = 0; i < readings->count; i++)
        readings->items[i] = readings->items[(i + 1) * stride - 1];
}

static void slack_is_bounded_only_if_it_levels_off(void **state)
{
    night_add(&night, "heap/malloc", night_flat);
    night_add(&night, "process/private", night_cache);
    night_add(&night, "ledger/slack", growth_that_stops);
    assert_concludes(PL_BOUNDED, 0);
    pl_series_clear(&night.series.items[--night.series.count]);
    pl_series_clear(&night.series.items[--night.series.count]);
    night_add(&night, "process/private", night_leak);
    pl_series *slack = night_add(&night, "ledger/slack", all_of_the_growth);
    for (int thinning = 0; thinning < 3; thinning++) {
        keep_every(slack, 5); /* 120, 24 and 4 readings */
        assert_concludes(PL_LEAK, 1);
        assert_near(found.lead->trend.rate_per_hour, 10 * PL_MIB, PL_MIB / 10);
        assert_int_equal(findings_is_slack(found.lead), slack->readings.count > 4);
    }
}

static void a_part_shows_what_the_total_hides(void **state)
{
    night_add(&night, "heap/malloc", swinging);
    night_add(&night, "process/private", swinging_with_small_leak);
    assert_concludes(PL_BOUNDED, 0);
    night_add(&night, "ledger/unexplained", small_leak);
    assert_concludes(PL_LEAK, 1);
    assert_int_not_equal(found.lead->own.verdict, PL_LEAK);
    assert_near(found.lead->trend.rate_per_hour, 0.2 * PL_MIB, 10 * PL_KIB);
}

static void a_heap_that_only_swings_explains_no_growth(void **state)
{
    curves_seed(1);
    pl_readings *heap = &night_add(&night, "heap/malloc", night_flat)->readings;
    PL_EACH (reading, *heap)
        reading->value += 20 * PL_MIB * curves_normal();
    pl_readings *private = &night_add(&night, "process/private", night_flat)->readings;
    for (int step = 0; step < 10; step++) {
        PL_EACH (reading, *private)
            reading->value += small_leak(reading->time_s / NIGHT_S);
        assert_concludes(PL_LEAK, 1);
    }
}

static double fifty_more(double progress)
{
    return 60 + 50 * progress;
}

static void mappings_that_large_blocks_explain_are_no_surer_than_the_heap(void **state)
{
    night_add(&night, "heap/malloc", night_bending);
    pl_series *mappings = night_add(&night, "process/mappings", fifty_more);
    mappings->unit = PL_UNIT_COUNT;
    mappings->exact = true;
    assert_concludes(PL_UNDECIDED, 4);
    PL_EACH (reading, mappings->readings)
        reading->value *= 100;
    assert_concludes(PL_LEAK, 1);
}

static void slack_that_takes_over_from_a_shrinking_heap_is_no_growth(void **state)
{
    night_add(&night, "heap/malloc", shrinking);
    night_add(&night, "process/private", night_flat);
    night_add(&night, "ledger/slack", all_of_the_growth);
    assert_concludes(PL_BOUNDED, 0);
}

static double reserved_late(double progress)
{
    return progress < 0.33 ? 0 : 100 * PL_GIB;
}

static void untouched_blocks_cancel_no_growth(void **state)
{
    night_add(&night, "heap/malloc", reserved_late);
    night_add(&night, "process/private", night_leak);
    assert_concludes(PL_LEAK, 1);
}

static double four_times_the_growth(double progress)
{
    return 4 * all_of_the_growth(progress);
}

static void a_heap_that_outgrows_its_process_is_questioned(void **state)
{
    night_add(&night, "heap/malloc", four_times_the_growth);
    night_add(&night, "process/private", night_flat);
    night_add(&night, "process/virtual", night_flat);
    assert_concludes(PL_UNDECIDED, 4);
    assert_int_equal(found.lead->trend.rule, RULE_EXCEEDS_RESIDENT);
    pl_series_clear(&night.series.items[--night.series.count]);
    night_add(&night, "process/virtual", four_times_the_growth); /* lost, and never touched */
    assert_concludes(PL_LEAK, 1);
}

static void a_chart_keeps_its_spikes(void **state)
{
    pl_readings *readings = &night_add(&night, "process/private", night_flat)->readings;
    readings->count = 0;
    for (int i = 0; i < 50000; i++)
        PL_PUSH(*readings, (pl_reading){ i,
                                         i == 31234 ? 9e9
                                         : i == 777 ? 1
                                                    : 1e8,
                                         PL_NO_CYCLE, false });
    assert_concludes(PL_BOUNDED, 0);
    const pl_readings *chart = &found.lead->chart;
    assert_in_range(chart->count, 100, PL_CHART_POINTS);
    size_t outliers = 0;
    PL_EACH (reading, *chart) {
        outliers += reading->value != 1e8;
        assert_true(reading == chart->items || reading->time_s > reading[-1].time_s);
    }
    assert_int_equal(outliers, 2);
    assert_near(PL_LAST(*chart).time_s, 49999, 0);
}

/* One stack holds all of the heap's growth. */
static void add_profile(const char *heap, night_curve *held, uint32_t snapshots)
{
    pl_profile *profile = &night.profile;
    pl_location location = { .module = PL_NONE };
    PL_PUSH(location.frames, (pl_frame){ .function = pl_strdup("plant_tree") });
    PL_PUSH(profile->locations, location);
    pl_stack stack = { .heap = pl_strdup(heap) };
    PL_PUSH(stack.locations, 0);
    for (uint32_t i = 0; i < snapshots; i++) {
        double progress = (i + 1.0) / snapshots, bytes = held(progress);
        PL_PUSH(profile->snapshots,
                (pl_snapshot){ .time_s = progress * NIGHT_S, .cycle = PL_NO_CYCLE });
        pl_stack_set_usage(&stack, (pl_usage){ i, bytes, bytes / 1024 });
    }
    PL_PUSH(profile->stacks, stack);
}

static void a_stack_fails_a_run_whose_totals_hide_it(void **state)
{
    night_add(&night, "heap/malloc", night_flat);
    add_profile("malloc", night_leak, 40);
    assert_concludes(PL_LEAK, 1);
}

static double four_leaks(double progress)
{
    return night_leak(4 * progress);
}

static void a_suppressed_stack_excuses_its_own_growth_only(void **state)
{
    night_add(&night, "heap/malloc", night_leak);
    night_add(&night, "process/private", night_leak);
    add_profile("malloc", night_leak, 40);
    night.criteria.suppressions = pl_strdup("leak:plant_tree\n");
    assert_concludes(PL_BOUNDED, 0);
    night_add(&night, "heap/pool", night_leak);
    assert_concludes(PL_LEAK, 1);
    pl_series_clear(&night.series.items[--night.series.count]);
    pl_series_clear(&night.series.items[--night.series.count]);
    night_add(&night, "process/private", four_leaks);
    assert_concludes(PL_LEAK, 1);
}

static void judge_snapshots(night_curve *held, uint32_t count)
{
    finish(NULL);
    begin(NULL);
    night.run.kind = PL_KIND_JUDGE;
    keep_every(night_add(&night, "import/heap", held), NIGHT_CYCLES / count);
    add_profile("heap", held, count);
}

static void stacks_speak_for_a_few_imported_snapshots(void **state)
{
    judge_snapshots(night_cache, 6);
    assert_concludes(PL_BOUNDED, 0);
    judge_snapshots(night_leak, 6);
    assert_concludes(PL_LEAK, 1);
    assert_near(found.lead->trend.rate_per_hour, 10 * PL_MIB, PL_MIB / 2);
    judge_snapshots(night_flat, 3);
    assert_concludes(PL_UNDECIDED, 4);
}

#define night_test(test) cmocka_unit_test_setup_teardown(test, begin, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        night_test(a_run_without_readings_is_undecided),
        night_test(only_deciding_series_can_fail_a_run),
        night_test(any_deciding_series_can_leave_a_run_undecided),
        night_test(seven_cycles_show_nothing_to_level_off),
        night_test(a_seldom_read_heap_holds_a_run_back_only_if_it_grew),
        night_test(a_heap_that_appears_at_the_end_has_had_no_time_to_fill),
        night_test(a_stall_does_not_make_the_faster_leak_the_slower),
        night_test(a_stall_does_not_make_a_late_loss_an_early_one),
        night_test(a_broken_test_never_passes),
        night_test(a_budget_fails_a_run_unless_it_only_warns),
        night_test(the_nearest_limit_is_the_one_to_reach),
        night_test(a_plateau_at_the_systems_limit_is_not_bounded),
        night_test(tolerated_growth_is_reported_but_passes),
        night_test(a_declared_ceiling_withholds_the_verdict),
        night_test(a_window_judges_only_the_latest_time),
        night_test(slack_is_bounded_only_if_it_levels_off),
        night_test(a_part_shows_what_the_total_hides),
        night_test(a_heap_that_only_swings_explains_no_growth),
        night_test(mappings_that_large_blocks_explain_are_no_surer_than_the_heap),
        night_test(slack_that_takes_over_from_a_shrinking_heap_is_no_growth),
        night_test(untouched_blocks_cancel_no_growth),
        night_test(a_heap_that_outgrows_its_process_is_questioned),
        night_test(a_chart_keeps_its_spikes),
        night_test(a_stack_fails_a_run_whose_totals_hide_it),
        night_test(a_suppressed_stack_excuses_its_own_growth_only),
        night_test(stacks_speak_for_a_few_imported_snapshots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
