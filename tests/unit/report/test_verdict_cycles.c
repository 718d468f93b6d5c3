/* Live runs: exact readings at the ends of cycles whose lengths vary. */
#include "tests/unit/unit.h"

#include <math.h>

#include "tests/unit/report/curves.h"

#define CYCLES 300
#define LEVELS 5
#define SEEDS 25

typedef struct {
    double (*held)(int cycle, double time_s);
    bool levels, shuffled; /* each level has a size of its own, of megabytes */
    double slowdown;       /* the last cycles take this many times longer than the first */
    pl_unit unit;
} plan;

/* Now and then the machine stalls for the length of many cycles. */
static trend_result soak(plan p, long seed)
{
    curves_seed(seed);
    pl_readings readings = { 0 };
    pl_cycles cycles = { 0 };
    double time_s = 0.5;
    PL_PUSH(readings, (pl_reading){ 0, 0, PL_NO_CYCLE, false });
    for (int n = 1; n <= CYCLES; n++) {
        uint32_t level = p.shuffled ? LEVELS * curves_uniform() : n % LEVELS;
        double length_s = 0.01 * exp(curves_normal()) * (1 + p.slowdown * n / CYCLES) +
                          (curves_uniform() < 0.01 ? 0.5 : 0);
        double size = p.levels ? (3 + level * level) * PL_MIB : 0;
        if (length_s > 0.05)
            PL_PUSH(readings,
                    (pl_reading){ time_s + length_s / 2,
                                  p.held(n - 1, time_s) + size * curves_uniform(), n, false });
        PL_PUSH(cycles, (pl_cycle){ n, p.levels ? level : PL_NONE, time_s, time_s + length_s });
        time_s += length_s;
        PL_PUSH(readings, (pl_reading){ time_s, p.held(n, time_s) + size, n, true });
    }
    trend_result result = curves_judge(
        &readings,
        (trend_input){ .exact = true, .unit = p.unit, .cycles = &cycles, .comparisons = 9 });
    PL_CLEAR(readings);
    PL_CLEAR(cycles);
    return result;
}

static void assert_leaks(plan p, double per_cycle)
{
    for (long seed = 1; seed <= SEEDS; seed++) {
        trend_result r = soak(p, seed);
        if (r.verdict != PL_LEAK || !(fabs(r.rate_per_cycle / per_cycle - 1) < 0.05))
            fail_msg("seed %ld: %g a cycle. %s", seed, r.rate_per_cycle, verdict_rule_name(r.rule));
    }
}

static void assert_bounded(plan p)
{
    for (long seed = 1; seed <= SEEDS; seed++) {
        trend_result r = soak(p, seed);
        if (r.verdict != PL_BOUNDED)
            fail_msg("seed %ld: %s", seed, verdict_rule_name(r.rule));
    }
}

static double trickle(int cycle, double time_s)
{
    return 5e6 + 48.0 * cycle;
}

static double cache(int cycle, double time_s)
{
    return 5e6 + 65536 * fmin(cycle, 0.4 * CYCLES);
}

static double trickle_beneath_cache(int cycle, double time_s)
{
    return cache(cycle, time_s) + 48.0 * cycle;
}

static double from_halfway(int cycle, double time_s)
{
    return 5e6 + 4096 * fmax(0, cycle - CYCLES / 2.0);
}

static double on_one_level(int cycle, double time_s)
{
    return 5e6 + 5000 * floor((double)cycle / LEVELS);
}

static double by_the_clock(int cycle, double time_s)
{
    return 5e6 + round(1e4 * time_s);
}

static double vector(int cycle, double time_s)
{
    return 5e6 + 64 * exp2(ceil(log2(cycle + 1)));
}

static double still(int cycle, double time_s)
{
    return 5e6;
}

static double one_step(int cycle, double time_s)
{
    return 5e6 + (cycle > 0.9 * CYCLES ? 1e6 : 0);
}

static double descriptors(int cycle, double time_s)
{
    return 7 + floor(cycle / 20.0);
}

static double helpers(int cycle, double time_s)
{
    return floor(3 * curves_uniform());
}

static void forty_eight_bytes_a_cycle_is_a_leak(void **state)
{
    assert_leaks((plan){ .held = trickle }, 48);
    assert_leaks((plan){ .held = trickle_beneath_cache }, 48);
}

static void a_leak_that_slows_its_program_does_not_pass_for_a_cache(void **state)
{
    assert_leaks((plan){ .held = trickle, .slowdown = 30 }, 48);
}

static void the_levels_own_sizes_hide_nothing(void **state)
{
    assert_leaks((plan){ .held = trickle, .levels = true }, 48);
    assert_leaks((plan){ .held = trickle, .levels = true, .shuffled = true }, 48);
    assert_leaks((plan){ .held = trickle_beneath_cache, .levels = true, .shuffled = true }, 48);
    assert_leaks((plan){ .held = on_one_level, .levels = true }, 1000);
}

static void a_late_leak_is_measured_from_its_onset(void **state)
{
    assert_leaks((plan){ .held = from_halfway }, 4096);
}

static void a_leak_by_the_clock_is_measured_by_the_clock(void **state)
{
    for (long seed = 1; seed <= SEEDS; seed++) {
        trend_result r = soak((plan){ .held = by_the_clock, .slowdown = -0.9 }, seed);
        assert_int_equal(r.verdict, PL_LEAK);
        assert_near(r.rate_per_hour / PL_HOUR_S, 1e4, 100);
    }
}

static void a_doubling_vector_is_a_leak(void **state)
{
    for (long seed = 1; seed <= SEEDS; seed++) {
        trend_result r = soak((plan){ .held = vector, .levels = true }, seed);
        assert_int_equal(r.shape, SHAPE_DOUBLING);
        assert_near(r.rate_per_cycle, 64, 4);
    }
}

static void stillness_a_step_and_a_cache_are_bounded(void **state)
{
    for (int order = 0; order < 3; order++) {
        assert_bounded((plan){ .held = still, .levels = order > 0, .shuffled = order > 1 });
        assert_bounded((plan){ .held = one_step, .levels = order > 0, .shuffled = order > 1 });
        assert_bounded((plan){ .held = cache, .levels = order > 0, .shuffled = order > 1 });
    }
}

static void counts_leak_only_if_they_keep_rising(void **state)
{
    assert_leaks((plan){ .held = descriptors, .unit = PL_UNIT_COUNT }, 0.05);
    assert_bounded((plan){ .held = helpers, .unit = PL_UNIT_COUNT });
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forty_eight_bytes_a_cycle_is_a_leak),
        cmocka_unit_test(a_leak_that_slows_its_program_does_not_pass_for_a_cache),
        cmocka_unit_test(the_levels_own_sizes_hide_nothing),
        cmocka_unit_test(a_late_leak_is_measured_from_its_onset),
        cmocka_unit_test(a_leak_by_the_clock_is_measured_by_the_clock),
        cmocka_unit_test(a_doubling_vector_is_a_leak),
        cmocka_unit_test(stillness_a_step_and_a_cache_are_bounded),
        cmocka_unit_test(counts_leak_only_if_they_keep_rising),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
