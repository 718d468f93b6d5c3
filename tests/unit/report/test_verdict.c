#include "tests/unit/unit.h"

#include <math.h>

#include "tests/unit/report/curves.h"

#define NOISE (200 * PL_KIB)
#define RATE (10 * PL_MIB) /* of the leaking curves, per hour */
#define SEEDS 20

static curve_shape *const bounded_curves[] = { curve_flat,  curve_warm_up,  curve_filled,
                                               curve_step,  curve_sawtooth, curve_day_and_night,
                                               curve_purged };

static trend_result judge_night(curve_shape *shape, long seed, trend_input input)
{
    curves_seed(seed);
    pl_readings readings = curves_night(shape, 2000, NOISE);
    trend_result result = curves_judge(&readings, input);
    PL_CLEAR(readings);
    return result;
}

static int count_verdicts(curve_shape *shape, size_t readings, double noise, pl_verdict verdict)
{
    int count = 0;
    for (long seed = 1; seed <= 100; seed++) {
        curves_seed(seed);
        PL_AUTO pl_readings night = curves_night(shape, readings, noise);
        count += curves_judge(&night, (trend_input){ .min_growth = PL_MIB }).verdict == verdict;
    }
    return count;
}

static trend_result judge(curve_shape *shape)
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
                fail_msg("curve %zu, seed %ld: %s", i, seed, verdict_rule_name(r.rule));
        }
}

static curve_shape *host;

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
                fail_msg("curve %zu, seed %ld: %s", i, seed, verdict_rule_name(r.rule));
        }
}

static void leaks_are_named_by_their_shape(void **state)
{
    const struct {
        curve_shape *shape;
        trend_shape name;
    } leaks[] = { { curve_linear, SHAPE_LINEAR },
                  { curve_late, SHAPE_LATE_ONSET },
                  { curve_accelerating, SHAPE_ACCELERATING },
                  { curve_doubling, SHAPE_DOUBLING } };
    for (size_t i = 0; i < PL_COUNT(leaks); i++) {
        trend_result r = judge(leaks[i].shape);
        assert_int_equal(r.verdict, PL_LEAK);
        assert_int_equal(r.shape, leaks[i].name);
        assert_true(r.rate_low <= RATE && RATE <= r.rate_high);
    }
}

static void rare_bursts_are_a_leak(void **state)
{
    trend_result r = judge(curve_bursts);
    assert_int_equal(r.verdict, PL_LEAK);
    assert_true(r.rate_low <= RATE && RATE <= r.rate_high);
}

static void a_leak_has_an_onset_and_a_curve(void **state)
{
    trend_result r = judge_night(curve_late, 1, (trend_input){ 0 });
    assert_near(r.onset_s, 6 * PL_HOUR_S, 0.3 * PL_HOUR_S);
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
    assert_int_equal(r.shape, SHAPE_FILLED);
    assert_near(r.ceiling, CURVE_BASE + 100 * PL_MIB, PL_MIB);
    assert_near(r.ceiling_at_s, 5 * PL_HOUR_S, 0.3 * PL_HOUR_S);
    assert_near(r.hidden_per_hour, 0.25 * PL_MIB, 0.16 * PL_MIB); /* 1 to 4 times --min-growth */
    double unfloored = judge_night(curve_filled, 1, (trend_input){ 0 }).hidden_per_hour;
    assert_true(unfloored > 0 && unfloored < RATE / 100);
    assert_near(r.warm_up_s, 5 * PL_HOUR_S, 0.2 * PL_HOUR_S); /* at the knee */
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

static double step_at;

static double one_step(double progress)
{
    return progress > step_at ? 20 * PL_MIB : 0;
}

static void noise_around_one_step_is_no_growth(void **state)
{
    for (long seed = 1; seed <= 30 * SEEDS; seed++) {
        step_at = 0.2 + 0.001 * seed;
        trend_result r = judge_night(one_step, seed, (trend_input){ 0 });
        if (r.verdict == PL_LEAK)
            fail_msg("seed %ld: %s", seed, verdict_rule_name(r.rule));
    }
}

static double dying_swings(double progress)
{
    return 100 * PL_MIB * (1 - 0.7 * progress) * sin(2 * M_PI * 8 * progress);
}

static void swings_that_die_down_are_no_leak(void **state)
{
    assert_int_not_equal(judge(dying_swings).verdict, PL_LEAK);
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
    assert_int_equal(r.shape, SHAPE_CREEPING);
    assert_true(r.hidden_per_hour >= 50 * PL_KIB);
    r = curves_judge(&readings, (trend_input){ .min_growth = PL_MIB, .exact = true });
    assert_int_equal(r.verdict, PL_LEAK);
    PL_CLEAR(readings);
}

static double high_water(double progress)
{
    return 14 * PL_KIB * (5 * floor(progress / 0.24) + fmax(0, 80 * fmod(progress, 0.24) - 14.2));
}

static void bursts_beneath_the_floor_may_be_a_pool(void **state)
{
    pl_readings readings = curves_night(high_water, 200, 0);
    trend_input exact = { .min_growth = PL_MIB, .exact = true };
    assert_int_equal(curves_judge(&readings, exact).verdict, PL_UNDECIDED);
    exact.min_growth = 0;
    assert_int_equal(curves_judge(&readings, exact).verdict, PL_LEAK);
    PL_CLEAR(readings);
}

static double last_moments(double progress)
{
    return curve_linear(fmax(0, progress - 0.97));
}

static double late_burst(double progress)
{
    return 4 * PL_GIB * fmin(fmax(0, progress - 0.89) / 0.02, 1);
}

static double three_steps(double progress)
{
    return 5 * PL_MIB * floor(progress / 0.3);
}

static double two_like_steps(double progress)
{
    return 5 * PL_MIB * floor(progress / 0.36);
}

static double one_tooth(double progress)
{
    return curve_linear(fmod(progress, 0.85));
}

static double two_releases(double progress)
{
    return curve_linear(progress) - 60 * PL_MIB * ((progress > 0.3) + (progress > 0.85));
}

static double rising_teeth(double progress)
{
    return curve_linear(fmod(progress, 0.3) + 0.15 * progress);
}

static double stopping_late(double progress)
{
    return curve_linear(fmin(progress, 0.84));
}

static double unequal_steps(double progress)
{
    return curve_flat(progress) +
           30 * PL_MIB * ((progress > 0.3) + (progress > 0.55) + 4 * (progress > 0.72));
}

static void each_awkward_shape_has_its_rule(void **state)
{
    const struct {
        curve_shape *shape;
        verdict_rule rule;
    } cases[] = { { last_moments, RULE_LATE_RISE }, { late_burst, RULE_LATE_RISE },
                  { three_steps, RULE_PAUSED },     { stopping_late, RULE_STILL_RISING },
                  { two_like_steps, RULE_PAUSED },  { one_tooth, RULE_FEW_FALLS },
                  { two_releases, RULE_FEW_FALLS }, { rising_teeth, RULE_RISING_SAWTOOTH },
                  { curve_step, RULE_LEVEL },       { unequal_steps, RULE_PAUSED } };
    for (size_t i = 0; i < PL_COUNT(cases); i++)
        assert_string_equal(verdict_rule_name(judge(cases[i].shape).rule),
                            verdict_rule_name(cases[i].rule));
}

static void a_count_that_rose_again_after_a_long_pause_has_not_stopped(void **state)
{
    const int lost_in[] = { 5, 9, 26, 35, 55, 69, 70, 77, 78, 143, 0 }, *next = lost_in;
    PL_AUTO pl_readings readings = { 0 };
    for (int cycle = 1; cycle <= 150; cycle++) {
        next += cycle == *next;
        PL_PUSH(readings, (pl_reading){ cycle, (double)(next - lost_in), cycle, true });
    }
    trend_input input = { .unit = PL_UNIT_COUNT, .exact = true };
    assert_int_equal(curves_judge(&readings, input).rule, RULE_PAUSED);
}

/* Twenty levels of any size up to 400 MiB, beside a leak of half of that. */
static double slow_swings_with_leak(double progress)
{
    static double level, size;
    if (floor(20 * progress) != level || !size)
        size = 400 * PL_MIB * curves_uniform();
    level = floor(20 * progress);
    return size + 2 * curve_linear(progress) - CURVE_BASE;
}

static void most_leaks_among_slow_swings_leave_a_doubt(void **state)
{
    assert_in_range(count_verdicts(slow_swings_with_leak, 2000, NOISE, PL_BOUNDED), 0, 40);
}

/* Fifty buffers, each of which keeps the largest size that it was asked for. */
static double reused_buffers(double progress)
{
    static double capacities[50], before;
    double total = CURVE_BASE;
    for (size_t i = 0; i < PL_COUNT(capacities); i++) {
        double asked = -2 * PL_MIB * log(1 - curves_uniform());
        capacities[i] = progress < before ? asked : fmax(capacities[i], asked);
        total += capacities[i];
    }
    before = progress;
    return total;
}

static void reused_buffers_are_seldom_called_a_leak(void **state)
{
    assert_in_range(count_verdicts(reused_buffers, 2000, NOISE, PL_LEAK), 0, 25);
}

static double three_arenas(double progress)
{
    static double peaks[3], before;
    for (size_t i = 0; i < PL_COUNT(peaks); i++)
        peaks[i] = fmax(progress < before ? 0 : peaks[i], (3 + curves_normal()) * 10 * PL_MIB);
    before = progress;
    return peaks[0] + peaks[1] + peaks[2];
}

static void a_few_record_demands_are_seldom_called_a_leak(void **state)
{
    assert_in_range(count_verdicts(three_arenas, 2000, NOISE, PL_LEAK), 0, 6);
}

static double leak_and_a_late_release(double progress)
{
    return 0.04 * curve_linear(progress) - (progress > 0.84) * 4 * PL_MIB;
}

static double leak_beneath_a_slow_fill(double progress)
{
    return 1500 * PL_MIB / (1 + exp(-18 * (progress - 0.42))) + 3 * curve_linear(progress);
}

/* Few readings, of which some are far off. */
static double leak_among_outliers(double progress)
{
    double draw = curves_uniform();
    return 0.2 * curve_linear(progress) + ((draw < 0.04) - (draw > 0.96)) * 150 * PL_MIB;
}

static void leaks_that_the_eye_sees_seldom_pass(void **state)
{
    assert_in_range(count_verdicts(leak_and_a_late_release, 300, 150 * PL_KIB, PL_BOUNDED), 0, 0);
    assert_in_range(count_verdicts(leak_beneath_a_slow_fill, 500, NOISE, PL_BOUNDED), 0, 3);
    assert_in_range(count_verdicts(leak_among_outliers, 70, 2 * PL_MIB, PL_BOUNDED), 0, 15);
}

/* A cache fills slowly and then fast, and once full it sags and recovers. */
static double s_shaped_fill(double progress)
{
    double filled = fmin(0.7 * progress + 4.3 * fmax(progress - 0.4, 0), 1);
    return curve_linear(filled - 0.25 * exp(-pow((progress - 0.83) / 0.1, 2)));
}

static void an_s_shaped_fill_is_no_swing_upon_a_leak(void **state)
{
    assert_int_equal(count_verdicts(s_shaped_fill, 300, NOISE, PL_LEAK), 0);
}

static double planted;

static double host_with_planted_leak(double progress)
{
    return host(progress) + planted * progress;
}

/* In a night of other noise, as a second run would be. */
static void a_leak_of_twice_the_sensitivity_never_passes(void **state)
{
    for (size_t i = 0; i < PL_COUNT(bounded_curves); i++)
        for (long seed = 1; seed <= SEEDS / 2; seed++) {
            host = bounded_curves[i];
            trend_input input = { .min_growth = seed % 2 ? PL_MIB : 0 };
            planted = 2 * 10 * judge_night(host, seed, input).hidden_per_hour;
            if (planted > 0 &&
                judge_night(host_with_planted_leak, -seed, input).verdict == PL_BOUNDED)
                fail_msg("curve %zu, seed %ld: %g bytes passed", i, seed, planted);
        }
}

static void a_warm_up_beneath_a_leak_ends_at_its_knee(void **state)
{
    host = curve_filled;
    assert_near(judge(leaking_host).warm_up_s, 5 * PL_HOUR_S, 0.2 * PL_HOUR_S);
}

static void three_digits_are_enough(void **state)
{
    curve_shape *const shapes[] = { curve_linear, curve_filled };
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
        cmocka_unit_test(a_leak_has_an_onset_and_a_curve),
        cmocka_unit_test(a_cache_has_a_ceiling_and_a_bound_on_what_could_hide),
        cmocka_unit_test(a_curve_that_is_still_bending_needs_more_time),
        cmocka_unit_test(the_fitted_curve_stays_under_the_ceiling),
        cmocka_unit_test(one_release_does_not_clear_a_leak),
        cmocka_unit_test(noise_around_one_step_is_no_growth),
        cmocka_unit_test(swings_that_die_down_are_no_leak),
        cmocka_unit_test(the_floor_applies_to_resident_memory_only),
        cmocka_unit_test(bursts_beneath_the_floor_may_be_a_pool),
        cmocka_unit_test(each_awkward_shape_has_its_rule),
        cmocka_unit_test(a_count_that_rose_again_after_a_long_pause_has_not_stopped),
        cmocka_unit_test(most_leaks_among_slow_swings_leave_a_doubt),
        cmocka_unit_test(reused_buffers_are_seldom_called_a_leak),
        cmocka_unit_test(a_few_record_demands_are_seldom_called_a_leak),
        cmocka_unit_test(leaks_that_the_eye_sees_seldom_pass),
        cmocka_unit_test(an_s_shaped_fill_is_no_swing_upon_a_leak),
        cmocka_unit_test(a_leak_of_twice_the_sensitivity_never_passes),
        cmocka_unit_test(a_warm_up_beneath_a_leak_ends_at_its_knee),
        cmocka_unit_test(three_digits_are_enough),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
