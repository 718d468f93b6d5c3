#include "tests/unit/unit.h"

#include "report/stacks/survival_gains.h"
#include "store/base/memory.h"
#include "store/base/units.h"

enum { BLOCK = 100 };

typedef enum { NO_AGES, BLOCKS_STAY, ONE_BLOCK } ages;

static survival_result judge(const double *blocks, size_t count, ages kind)
{
    survival_point points[12];
    for (size_t i = 0; i < count; i++)
        points[i] = (survival_point){ (double)i / (double)(count - 1), blocks[i] * BLOCK,
                                      kind == ONE_BLOCK ? 1 : blocks[i] };
    double old = blocks[count - 2];
    survival_cohort cohort = { 0, 0, old * BLOCK, old, old };
    return survival_judge(&(survival_input){ points, count, &cohort, kind == BLOCKS_STAY, 1,
                                             points[count - 2].at, false, PL_MIB });
}

#define JUDGE(kind, ...) \
    judge((double[]){ __VA_ARGS__ }, PL_COUNT(((double[]){ __VA_ARGS__ })), kind)

static void assert_leak(survival_result result)
{
    assert_int_equal(result.pattern, SURVIVAL_STEADY);
    assert_true(result.chance < 0.02);
}

static void four_snapshots_show_a_leak(void **state)
{
    assert_leak(JUDGE(BLOCKS_STAY, 150, 310, 450, 620));
    assert_leak(JUDGE(BLOCKS_STAY, 10, 20, 29, 40));
    assert_leak(JUDGE(BLOCKS_STAY, 0, 0, 90, 290));
    assert_leak(JUDGE(ONE_BLOCK, 210, 420, 640, 830));
}

static void a_sampler_may_miss_one_interval_of_a_leak(void **state)
{
    const double samples[] = { 3, 4, 7, 11, 11, 16 };
    survival_point points[PL_COUNT(samples)];
    for (size_t i = 0; i < PL_COUNT(samples); i++)
        points[i] = (survival_point){ (double)i / 5, samples[i] * PL_MIB / 2, samples[i] * 128 };
    assert_leak(survival_judge(&(survival_input){ points, PL_COUNT(points), .sampled = true }));
}

static void a_late_leak_is_measured_from_its_first_whole_interval(void **state)
{
    survival_result result = JUDGE(BLOCKS_STAY, 7, 7, 57, 257, 457, 657);
    assert_leak(result);
    assert_near(result.rate, 5 * 200 * BLOCK, 1);
    assert_near(result.onset, 0.2, 1e-9);
}

static void a_leak_shows_after_a_warm_up(void **state)
{
    survival_result result = JUDGE(BLOCKS_STAY, 100, 5000, 5100, 5202, 5301, 5400);
    assert_leak(result);
    assert_near(result.rate, 5 * 100 * BLOCK, 1);
}

static void a_filled_cache_has_settled(void **state)
{
    assert_int_equal(JUDGE(BLOCKS_STAY, 500, 1000, 1000, 1000).pattern, SURVIVAL_SETTLED);
    assert_int_equal(JUDGE(BLOCKS_STAY, 500, 1000, 1500, 1500).pattern, SURVIVAL_SETTLED);
    assert_int_equal(JUDGE(BLOCKS_STAY, 1, 400, 800, 1200, 1350, 1350).pattern, SURVIVAL_SETTLED);
}

static void a_cache_that_is_still_slowing_is_unclear(void **state)
{
    assert_int_equal(JUDGE(BLOCKS_STAY, 500, 800, 950, 1030).pattern, SURVIVAL_UNCLEAR);
    assert_int_equal(JUDGE(BLOCKS_STAY, 500, 1000, 1500, 1620).pattern, SURVIVAL_UNCLEAR);
}

static void a_busy_path_is_no_leak(void **state)
{
    assert_int_equal(JUDGE(NO_AGES, 100, 370, 330, 200, 130, 3000).pattern, SURVIVAL_SWINGS);
    assert_int_equal(JUDGE(BLOCKS_STAY, 420, 60, 150, 420).pattern, SURVIVAL_LEVEL);
    assert_int_not_equal(JUDGE(BLOCKS_STAY, 100, 200, 330, 3000).pattern, SURVIVAL_STEADY);
}

static void a_few_blocks_set_up_late_leave_no_doubt(void **state)
{
    assert_int_equal(JUDGE(BLOCKS_STAY, 0, 0, 0, 7).pattern, SURVIVAL_LEVEL);
    assert_int_equal(JUDGE(BLOCKS_STAY, 0, 0, 0, 70).pattern, SURVIVAL_UNCLEAR);
    assert_int_equal(JUDGE(ONE_BLOCK, 1, 1, 1, 7).pattern, SURVIVAL_UNCLEAR);
}

static void a_buffer_that_doubles_leaks_until_its_next_step_is_overdue(void **state)
{
    assert_leak(JUDGE(ONE_BLOCK, 100, 200, 400, 800));
    assert_leak(JUDGE(ONE_BLOCK, 100, 200, 400, 800, 1600, 3200, 6400, 12800));
    assert_leak(JUDGE(ONE_BLOCK, 100, 200, 200, 400, 400, 400, 800, 800, 800, 800));
    assert_int_equal(JUDGE(ONE_BLOCK, 100, 200, 400, 800, 800, 800, 800, 800).pattern,
                     SURVIVAL_SETTLED);
}

/* At the end, its blocks date evenly from the last third of the run. The earlier census, at 0.8,
 * saw none that was old. It holds `before` blocks until that third begins. */
static survival_result judge_late_survivors(double before)
{
    enum { STEPS = 99, FIRST = 66, EACH = 30, LAST_HELD = (STEPS - FIRST) * EACH };
    survival_point points[STEPS + 1];
    survival_cohort cohorts[STEPS - FIRST];
    for (int i = 0; i <= STEPS; i++) {
        double at = (double)i / STEPS,
               share = i > FIRST ? (i - FIRST) / (double)(STEPS - FIRST) : 0;
        double blocks = before + share * (LAST_HELD - before);
        points[i] = (survival_point){ at, blocks * BLOCK, blocks };
        if (i > FIRST)
            cohorts[i - FIRST - 1] =
                (survival_cohort){ points[i - 1].at, at, EACH * BLOCK, EACH, at <= 0.8 ? EACH : 0 };
    }
    return survival_judge(&(survival_input){ points, PL_COUNT(points), cohorts, PL_COUNT(cohorts),
                                             1, 0.8, false, PL_MIB });
}

static void a_full_cache_whose_entries_come_to_live_longer_is_no_leak(void **state)
{
    assert_int_equal(judge_late_survivors(990).pattern, SURVIVAL_LEVEL);
    assert_int_equal(judge_late_survivors(1000).pattern, SURVIVAL_LEVEL);
    survival_result on_top = judge_late_survivors(0);
    assert_leak(on_top);
    assert_true(on_top.blocks_stay);
}

static void chances_agree_with_the_tables_of_t(void **state)
{
    assert_near(gains_chance(12.706, 1), 0.025, 1e-5);
    assert_near(gains_chance(4.303, 2), 0.025, 1e-5);
    assert_near(gains_chance(4.032, 5), 0.005, 1e-5);
    assert_near(gains_chance(4.015, 16), 0.0005, 1e-6);
    assert_near(gains_chance(-2.228, 10), 0.975, 1e-5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_snapshots_show_a_leak),
        cmocka_unit_test(a_sampler_may_miss_one_interval_of_a_leak),
        cmocka_unit_test(a_late_leak_is_measured_from_its_first_whole_interval),
        cmocka_unit_test(a_leak_shows_after_a_warm_up),
        cmocka_unit_test(a_filled_cache_has_settled),
        cmocka_unit_test(a_cache_that_is_still_slowing_is_unclear),
        cmocka_unit_test(a_busy_path_is_no_leak),
        cmocka_unit_test(a_few_blocks_set_up_late_leave_no_doubt),
        cmocka_unit_test(a_buffer_that_doubles_leaks_until_its_next_step_is_overdue),
        cmocka_unit_test(a_full_cache_whose_entries_come_to_live_longer_is_no_leak),
        cmocka_unit_test(chances_agree_with_the_tables_of_t),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
