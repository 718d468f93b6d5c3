#include "tests/unit/unit.h"

#include <math.h>

#include "tests/unit/report/curves.h"

#define NOISE (200 * PL_KIB)
#define RATE (10 * PL_MIB) /* of the leaking curves, per hour */
#define SEEDS 20

static curve *const bounded_curves[] = { curve_flat,  curve_warm_up,  curve_filled,
                                         curve_step,  curve_sawtooth, curve_day_and_night,
                                         curve_purged };

static trend_result judge_night(curve *shape, long seed, trend_input input)
{
    curves_seed(seed);
    pl_readings readings = curves_night(shape, 2000, NOISE);
    trend_result result = curves_judge(&readings, input);
    PL_CLEAR(readings);
    return result;
}

static trend_result judge(curve *shape)
{
    return judge_night(shape, 1, (trend_input){ .min_growth = PL_MIB });
}

static void bounded_curves_are_bounded(void **state)
{
    for (size_t i = 0; i < PL_COUNT(bounded_curves); i++)
        for (long seed = 1; seed <= SEEDS; seed++) {
            trend_result r =
                judge_night(bounded_curves[i], seed, (trend_input){ .min_growth = PL_MIB });
            if (r.verdict != PL_BOUNDED)
                fail_msg("curve %zu, seed %ld: %s", i, seed, r.reason);
        }
}

static curve *host;

static double leaking_host(double progress)
{
    return host(progress) + curve_linear(progress);
}

static void a_leak_is_found_and_measured_beneath_them(void **state)
{
    for (size_t i = 0; i < PL_COUNT(bounded_curves); i++)
        for (long seed = 1; seed <= SEEDS; seed++) {
            host = bounded_curves[i];
            trend_result r = judge_night(leaking_host, seed, (trend_input){ .min_growth = PL_MIB });

            if (r.verdict != PL_LEAK || fabs(r.rate_per_hour / RATE - 1) > 0.1 ||
                r.rate_low > RATE || r.rate_high < RATE)
                fail_msg("curve %zu, seed %ld: %s", i, seed, r.reason);
        }
}

static void leaks_are_named_by_their_shape(void **state)
{
    const struct {
        curve *shape;
        const char *name;
    } leaks[] = { { curve_linear, "linear" },
                  { curve_late, "late-onset" },
                  { curve_accelerating, "accelerating" },
                  { curve_doubling, "doubling" } };
    for (size_t i = 0; i < PL_COUNT(leaks); i++) {
        trend_result r = judge(leaks[i].shape);
        assert_int_equal(r.verdict, PL_LEAK);
        assert_string_equal(r.shape, leaks[i].name);
        assert_true(r.rate_low <= RATE && RATE <= r.rate_high);
    }
}

static void rare_bursts_are_a_leak(void **state)
{
    trend_result r = judge(curve_bursts);
    assert_int_equal(r.verdict, PL_LEAK);
    assert_true(r.rate_low <= RATE && RATE <= r.rate_high);
}

static void a_leak_has_an_onset_a_curve_and_a_time_to_its_limit(void **state)
{
    trend_result r =
        judge_night(curve_late, 1, (trend_input){ .limit = CURVE_BASE + 140 * PL_MIB });
    assert_near(r.onset_s, 6 * PL_HOUR_S, 0.3 * PL_HOUR_S);
    assert_near(r.time_to_limit_s, 10 * PL_HOUR_S, 0.5 * PL_HOUR_S);
    assert_true(r.warm_up_s < PL_HOUR_S);
    assert_true(isnan(r.ceiling));
    assert_in_range(r.curve_count, 10, TREND_CURVE_POINTS);
    for (const trend_point *p = r.curve; p < r.curve + r.curve_count; p++) {
        assert_near(p->value, CURVE_BASE + curve_late(p->time_s / (10 * PL_HOUR_S)), 2 * PL_MIB);
        assert_true(p->low < p->value && p->value < p->high);
    }
}

static void a_cache_has_a_ceiling_and_a_bound_on_what_could_hide(void **state)
{
    trend_result r = judge(curve_filled);
    assert_string_equal(r.shape, "filled");
    assert_near(r.ceiling, CURVE_BASE + 100 * PL_MIB, PL_MIB);
    assert_near(r.ceiling_at_s, 5 * PL_HOUR_S, 0.3 * PL_HOUR_S);
    assert_near(r.hidden_per_hour, PL_MIB / 10, PL_KIB); /* what --min-growth lets pass */
    double unfloored = judge_night(curve_filled, 1, (trend_input){ 0 }).hidden_per_hour;
    assert_true(unfloored > 0 && unfloored < RATE / 100);
    assert_contains(r.reason, "levelled off under 301 MiB");
}

static double still_bending(double progress)
{
    return 100 * PL_MIB * (1 - exp(-progress / 0.6));
}

static void a_curve_that_is_still_bending_needs_more_time(void **state)
{
    trend_result r = judge(still_bending);
    assert_int_equal(r.verdict, PL_UNDECIDED);
    assert_true(r.wait_s >= PL_HOUR_S);
}

static double brief_ramp(double progress)
{
    return curve_linear(fmin(progress, 0.12));
}

static void the_fitted_curve_stays_under_the_ceiling(void **state)
{
    pl_readings readings = curves_night(brief_ramp, 600, 0);
    trend_result r = curves_judge(&readings, (trend_input){ 0 });
    assert_int_equal(r.verdict, PL_BOUNDED);
    assert_near(r.curve[r.curve_count - 1].value, r.ceiling, 4096);
    PL_CLEAR(readings);
}

static double release_at, released;

static double leak_and_release(double progress)
{
    return curve_linear(progress) - (progress > release_at ? released : 0);
}

static void one_release_does_not_clear_a_leak(void **state)
{
    for (int tenth = 2; tenth < 10; tenth++) {
        release_at = tenth / 10.0;
        released = 25 * PL_MIB;
        trend_result r = judge(leak_and_release);
        assert_int_equal(r.verdict, PL_LEAK);
        assert_near(r.rate_per_hour, RATE, RATE / 20);
        released = 110 * PL_MIB;
        assert_int_not_equal(judge(leak_and_release).verdict, PL_BOUNDED);
    }
}

static double dying_swings(double progress)
{
    return 100 * PL_MIB * (1 - 0.7 * progress) * sin(2 * M_PI * 8 * progress);
}

static void swings_that_die_down_are_no_leak(void **state)
{
    assert_int_equal(judge(dying_swings).verdict, PL_BOUNDED);
}

static double creep(double progress)
{
    return 500 * PL_KIB * progress;
}

static void the_floor_applies_to_resident_memory_only(void **state)
{
    pl_readings readings = curves_night(creep, 500, 0);
    trend_result r = curves_judge(&readings, (trend_input){ .min_growth = PL_MIB });
    assert_int_equal(r.verdict, PL_BOUNDED);
    assert_string_equal(r.shape, "creeping");
    assert_true(r.hidden_per_hour >= 50 * PL_KIB);
    r = curves_judge(&readings, (trend_input){ .min_growth = PL_MIB, .exact = true });
    assert_int_equal(r.verdict, PL_LEAK);
    PL_CLEAR(readings);
}

static void growth_beneath_a_declared_ceiling_is_undecided(void **state)
{
    trend_input input = { .declared_ceiling = CURVE_BASE + 150 * PL_MIB };
    trend_result r = judge_night(curve_linear, 1, input);
    assert_int_equal(r.verdict, PL_UNDECIDED);
    assert_near(r.wait_s, 5 * PL_HOUR_S, 0.3 * PL_HOUR_S);
    input.declared_ceiling = CURVE_BASE + 50 * PL_MIB;
    assert_int_equal(judge_night(curve_linear, 1, input).verdict, PL_LEAK);
}

static void three_digits_are_enough(void **state)
{
    curve *const shapes[] = { curve_linear, curve_filled };
    for (size_t i = 0; i < PL_COUNT(shapes); i++) {
        pl_readings readings = curves_night(shapes[i], 120, NOISE);
        PL_EACH (reading, readings)
            reading->value = round((reading->value / PL_GIB + 2) * 100) / 100 * PL_GIB;
        assert_int_equal(curves_judge(&readings, (trend_input){ 0 }).verdict,
                         i ? PL_BOUNDED : PL_LEAK);
        PL_CLEAR(readings);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounded_curves_are_bounded),
        cmocka_unit_test(a_leak_is_found_and_measured_beneath_them),
        cmocka_unit_test(leaks_are_named_by_their_shape),
        cmocka_unit_test(rare_bursts_are_a_leak),
        cmocka_unit_test(a_leak_has_an_onset_a_curve_and_a_time_to_its_limit),
        cmocka_unit_test(a_cache_has_a_ceiling_and_a_bound_on_what_could_hide),
        cmocka_unit_test(a_curve_that_is_still_bending_needs_more_time),
        cmocka_unit_test(the_fitted_curve_stays_under_the_ceiling),
        cmocka_unit_test(one_release_does_not_clear_a_leak),
        cmocka_unit_test(swings_that_die_down_are_no_leak),
        cmocka_unit_test(the_floor_applies_to_resident_memory_only),
        cmocka_unit_test(growth_beneath_a_declared_ceiling_is_undecided),
        cmocka_unit_test(three_digits_are_enough),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
