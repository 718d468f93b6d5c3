/* One call stack in a handful of snapshots, as other tools' logs give it. */
#include "tests/unit/unit.h"

#include "report/stats/sample.h"
#include "tests/unit/report/simulated_stacks.h"

enum { BLOCK = 100 };

typedef enum { NO_AGES, BLOCKS_STAY, ONE_BLOCK, SAMPLED } ages;

/* A stack that is not listed gives RULE_NONE. */
static trend_result judge(const double *blocks, size_t count, ages kind)
{
    simulation sim = sim_begin((int)count, (int)count, 1);
    pl_profile *profile = &sim.recording.profile;
    sim_add_leaks_at(&sim, NULL, 0, "culprit main");
    pl_stack *stack = profile->stacks.items;
    int64_t size = kind == SAMPLED ? 4096 : BLOCK;
    profile->sampled = kind == SAMPLED;
    for (uint32_t i = 0; i < count; i++) {
        int64_t held = (int64_t)blocks[i], old = (int64_t)blocks[count - 2];
        pl_stack_set_usage(stack, (pl_usage){ i, held * size, kind == ONE_BLOCK ? 1 : held });
        if (kind == BLOCKS_STAY && i + 2 >= count)
            PL_PUSH(stack->cohorts, (pl_cohort){ i, 0, old * size, old });
    }
    suspect_list suspects = sim_suspects(&sim);
    trend_result result = suspects.count ? suspects.items->trend : trend_of_rule(RULE_NONE);
    suspects_clear(&suspects);
    sim_end(&sim);
    return result;
}

#define JUDGE(kind, ...) \
    judge((double[]){ __VA_ARGS__ }, PL_COUNT(((double[]){ __VA_ARGS__ })), kind)
#define assert_leak(result) assert_int_equal((result).verdict, PL_LEAK)
#define assert_rule(result, expected) assert_int_equal((result).rule, expected)

static void four_snapshots_show_a_leak(void **state)
{
    assert_leak(JUDGE(BLOCKS_STAY, 150, 310, 450, 620));
    assert_leak(JUDGE(BLOCKS_STAY, 10, 20, 29, 40));
    assert_leak(JUDGE(BLOCKS_STAY, 0, 0, 90, 290));
    assert_leak(JUDGE(ONE_BLOCK, 210, 420, 640, 830));
}

static void a_sampler_may_miss_one_interval_of_a_leak(void **state)
{
    assert_leak(JUDGE(SAMPLED, 384, 512, 896, 1408, 1408, 2048));
}

static void a_late_leak_is_measured_from_its_first_whole_interval(void **state)
{
    trend_result result = JUDGE(BLOCKS_STAY, 7, 7, 57, 257, 457, 657);
    assert_leak(result);
    assert_near(result.rate_per_hour / PL_HOUR_S, 200 * BLOCK, 1);
    assert_near(result.onset_s, 2, 1e-9);
}

static void a_leak_shows_after_a_warm_up(void **state)
{
    trend_result result = JUDGE(BLOCKS_STAY, 100, 5000, 5100, 5202, 5301, 5400);
    assert_leak(result);
    assert_near(result.rate_per_hour / PL_HOUR_S, 100 * BLOCK, 1);
}

static void a_filled_cache_has_stopped(void **state)
{
    assert_rule(JUDGE(BLOCKS_STAY, 500, 1000, 1000, 1000), RULE_STOPPED);
    assert_rule(JUDGE(BLOCKS_STAY, 500, 1000, 1500, 1500), RULE_STOPPED);
    assert_rule(JUDGE(BLOCKS_STAY, 1, 400, 800, 1200, 1350, 1350), RULE_STOPPED);
}

static void a_cache_that_is_still_slowing_is_undecided(void **state)
{
    assert_rule(JUDGE(BLOCKS_STAY, 500, 800, 950, 1030), RULE_UNEVEN);
    assert_rule(JUDGE(BLOCKS_STAY, 500, 1000, 1500, 1620), RULE_UNEVEN);
}

static void a_busy_path_is_no_leak(void **state)
{
    assert_rule(JUDGE(NO_AGES, 100, 370, 330, 200, 130, 3000), RULE_NONE);
    assert_rule(JUDGE(BLOCKS_STAY, 420, 60, 150, 420), RULE_NONE);
    assert_int_not_equal(JUDGE(BLOCKS_STAY, 100, 200, 330, 3000).verdict, PL_LEAK);
}

static void a_few_blocks_set_up_late_leave_no_doubt(void **state)
{
    assert_rule(JUDGE(BLOCKS_STAY, 0, 0, 0, 7), RULE_NONE);
    assert_rule(JUDGE(BLOCKS_STAY, 0, 0, 0, 70), RULE_UNEVEN);
    assert_rule(JUDGE(ONE_BLOCK, 1, 1, 1, 7), RULE_UNEVEN);
}

static void a_buffer_that_doubles_does_not_pass_until_its_next_step_is_overdue(void **state)
{
    assert_leak(JUDGE(ONE_BLOCK, 100, 200, 400, 800));
    assert_leak(JUDGE(ONE_BLOCK, 100, 200, 400, 800, 1600, 3200, 6400, 12800));
    assert_leak(JUDGE(ONE_BLOCK, 100, 200, 200, 400, 400, 400, 800, 800, 800, 800));
    assert_rule(JUDGE(ONE_BLOCK, 100, 200, 400, 800, 800, 800, 800, 800), RULE_STOPPED);
}

static void students_t_agrees_with_the_tables(void **state)
{
    assert_near(student_tail(12.706, 1), 0.025, 1e-5);
    assert_near(student_tail(4.303, 2), 0.025, 1e-5);
    assert_near(student_tail(4.032, 5), 0.005, 1e-5);
    assert_near(student_tail(4.015, 16), 0.0005, 1e-6);
    assert_near(student_tail(-2.228, 10), 0.975, 1e-5);
    assert_near(student_quantile(1.959964, 1), 12.706, 1e-3);
    assert_near(student_quantile(3.290527, 16), 4.015, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_snapshots_show_a_leak),
        cmocka_unit_test(a_sampler_may_miss_one_interval_of_a_leak),
        cmocka_unit_test(a_late_leak_is_measured_from_its_first_whole_interval),
        cmocka_unit_test(a_leak_shows_after_a_warm_up),
        cmocka_unit_test(a_filled_cache_has_stopped),
        cmocka_unit_test(a_cache_that_is_still_slowing_is_undecided),
        cmocka_unit_test(a_busy_path_is_no_leak),
        cmocka_unit_test(a_few_blocks_set_up_late_leave_no_doubt),
        cmocka_unit_test(a_buffer_that_doubles_does_not_pass_until_its_next_step_is_overdue),
        cmocka_unit_test(students_t_agrees_with_the_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
