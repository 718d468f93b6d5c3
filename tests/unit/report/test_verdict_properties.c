#include "tests/unit/unit.h"

#include <float.h>
#include <math.h>

#include "tests/unit/report/curves.h"

static curve_shape *const parts[] = { curve_flat,         curve_warm_up,  curve_filled,
                                      curve_step,         curve_sawtooth, curve_day_and_night,
                                      curve_purged,       curve_linear,   curve_late,
                                      curve_accelerating, curve_doubling, curve_bursts };

static size_t below(size_t limit)
{
    return limit * curves_uniform();
}

/* Two curves at random strengths, from 20 to 2,000 readings. */
static pl_readings any_night(long seed)
{
    curves_seed(seed);
    curve_shape *first = parts[below(PL_COUNT(parts))], *second = parts[below(PL_COUNT(parts))];
    size_t count = 20 * pow(100, curves_uniform());
    double strength = pow(0.01, curves_uniform());
    pl_readings readings = curves_night(first, count, 20 * PL_MIB * pow(1e-4, curves_uniform()));
    PL_EACH (reading, readings)
        reading->value += 4096 * round(strength * second(reading->time_s / 36000) / 4096);
    return readings;
}

static void assert_same_after(double shift_s, double time_scale, double byte_scale)
{
    size_t verdicts[3] = { 0 };
    for (long seed = 1; seed <= 150; seed++) {
        pl_readings readings = any_night(seed);
        trend_result before = curves_judge(&readings, (trend_input){ 0 });
        PL_EACH (reading, readings) {
            reading->time_s = reading->time_s * time_scale + shift_s;
            reading->value *= byte_scale;
        }
        trend_result after = curves_judge(&readings, (trend_input){ 0 });
        double ratio = after.rate_per_hour * time_scale / byte_scale / before.rate_per_hour;
        if (after.verdict != before.verdict || (after.verdict == PL_LEAK && fabs(ratio - 1) > 1e-3))
            fail_msg("seed %ld: \"%s\" became \"%s\"", seed, verdict_rule_name(before.rule),
                     verdict_rule_name(after.rule));
        verdicts[after.verdict]++;
        PL_CLEAR(readings);
    }
    assert_true(verdicts[PL_LEAK] && verdicts[PL_BOUNDED] && verdicts[PL_UNDECIDED]);
}

static void shifting_time_keeps_the_verdict(void **state)
{
    assert_same_after(1.7e9, 1, 1);
}

static void rescaling_time_keeps_the_verdict(void **state)
{
    assert_same_after(0, 1 / 7200.0, 1);
    assert_same_after(0, 17, 1);
}

static void rescaling_bytes_keeps_the_verdict(void **state)
{
    assert_same_after(0, 1, 1e-3);
    assert_same_after(0, 1, 777);
}

static void a_handful_of_readings_is_undecided(void **state)
{
    for (size_t count = 0; count < FEWEST_READINGS; count++)
        for (size_t i = 0; i < PL_COUNT(parts); i++) {
            pl_readings readings = curves_night(parts[i], count, 0);
            trend_result r = curves_judge(&readings, (trend_input){ 0 });
            assert_int_equal(r.verdict, PL_UNDECIDED);
            assert_int_equal(r.rule, RULE_FEW_READINGS);
            PL_CLEAR(readings);
        }
}

static double odd_number(void)
{
    static const double odd[] = { 0, -1, 1, 1e-310, 1e18, -1e99, DBL_MAX, INFINITY, NAN };
    return odd[below(PL_COUNT(odd))];
}

/* Times that stand still or leap, cycles that jump about, and values of any size. */
static pl_readings hostile_readings(long seed)
{
    pl_readings readings = any_night(seed);
    readings.count = fmin(readings.count, 12 + below(400));
    double odd_share = pow(curves_uniform(), 4), standstill = 1.3 * curves_uniform(), time_s = 0;
    double scale = curves_uniform() < 0.2 ? odd_number() : 1;
    size_t style = below(4), per_cycle = 1 + below(5), i = 0;
    PL_EACH (reading, readings) {
        time_s += curves_uniform() < standstill ? 0 : pow(10, 3 * curves_normal());
        reading->time_s = time_s;
        reading->value = curves_uniform() < odd_share ? odd_number() : reading->value * scale;
        reading->cycle = style == 0   ? PL_NO_CYCLE
                         : style == 1 ? (int32_t)below(INT32_MAX)
                                      : (int32_t)(i++ / per_cycle);
        reading->ends_cycle = curves_uniform() < 0.7;
    }
    return readings;
}

static bool is_complete(const trend_result *r)
{
    for (const trend_point *p = r->curve; p < r->curve + r->curve_count; p++)
        if (!isfinite(p->time_s + p->value + p->low + p->high))
            return false;
    if (r->verdict == PL_BOUNDED)
        return isfinite(r->ceiling + r->ceiling_at_s + r->hidden_per_hour + r->warm_up_s);
    return r->verdict == PL_UNDECIDED ||
           (isfinite(r->rate_low + r->rate_high + r->onset_s + r->warm_up_s) &&
            r->rate_per_hour > 0 && r->rate_low <= r->rate_per_hour &&
            r->rate_per_hour <= r->rate_high);
}

static void no_input_gives_a_nan_or_a_crash(void **state)
{
    for (long seed = 1; seed <= 1500; seed++) {
        pl_readings readings = seed % 3 ? hostile_readings(seed) : any_night(seed);
        pl_cycles cycles = { 0 };
        for (int32_t n = 0, levels = 1 + below(40); seed % 2 && n < 300; n++)
            PL_PUSH(cycles, (pl_cycle){ .number = n, .level = below(levels) - 1 });
        trend_result r = curves_judge(
            &readings,
            (trend_input){ .cycles = &cycles, .unit = seed % 5 == 0, .system_limit = 1e9 });
        if (!is_complete(&r))
            fail_msg("seed %ld: %s", seed, verdict_rule_name(r.rule));
        PL_CLEAR(readings);
        PL_CLEAR(cycles);
    }
}

/* Twenty series of noise in each run, with no floor to hide behind. */
static void comparisons_keep_a_whole_runs_false_alarms_rare(void **state)
{
    int alarms = 0;
    for (long run = 1; run <= 100; run++) {
        curves_seed(run);
        bool alarm = false;
        for (int series = 0; series < 20; series++) {
            pl_readings readings = curves_night(curve_flat, 128, 0);
            double drift = 0;
            PL_EACH (reading, readings)
                reading->value += drift = 0.6 * drift + PL_MIB * curves_normal();
            alarm |= curves_judge(&readings, (trend_input){ .comparisons = 19 }).verdict == PL_LEAK;
            PL_CLEAR(readings);
        }
        alarms += alarm;
    }
    assert_in_range(alarms, 0, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shifting_time_keeps_the_verdict),
        cmocka_unit_test(rescaling_time_keeps_the_verdict),
        cmocka_unit_test(rescaling_bytes_keeps_the_verdict),
        cmocka_unit_test(a_handful_of_readings_is_undecided),
        cmocka_unit_test(no_input_gives_a_nan_or_a_crash),
        cmocka_unit_test(comparisons_keep_a_whole_runs_false_alarms_rare),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
