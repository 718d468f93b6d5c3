#include "tests/unit/unit.h"

#include <math.h>

#include "report/alerting/alerting.h"
#include "tests/unit/report/soak_nights.h"

static pl_recording night;

static int begin(void **state)
{
    night = night_new();
    return 0;
}

static int finish(void **state)
{
    pl_recording_clear(&night);
    return 0;
}

static const pl_alert *replay(size_t expected)
{
    pl_error err;
    assert_true(alerting_replay(&night, &err));
    assert_int_equal(night.alerts.count, expected);
    return night.alerts.items;
}

/* Evaluates when the rule asks to, at a run that is still going on. */
static const pl_alert *watch(size_t expected)
{
    alerting *rule = alerting_new(false);
    pl_run *run = &night.run;
    pl_alerts_clear(&night.alerts);
    run->end = PL_END_RUNNING;
    while ((run->duration_s = fmax(600, alerting_next_evaluation_s(rule, run))) < NIGHT_S) {
        findings found;
        pl_error err;
        run->cycles = NIGHT_CYCLES * run->duration_s / NIGHT_S;
        assert_true(findings_build(&night, &(findings_options){ .until_s = run->duration_s },
                                   &found, &err));
        alerting_evaluate(rule, &found, &night.alerts);
        findings_clear(&found);
    }
    alerting_free(rule);
    assert_int_equal(night.alerts.count, expected);
    return night.alerts.items;
}

static void a_leak_in_several_series_is_one_alert(void **state)
{
    night_add(&night, "process/private", night_leak);
    night_add(&night, "heap/malloc", night_leak)->limit = PL_GIB;
    const pl_alert *alert = replay(1);
    assert_true(alert->firing && alert->kind == PL_ALERT_GROWTH);
    assert_near(alert->time_s, 0.75 * NIGHT_S, 0.03 * NIGHT_S);
    assert_near(alert->rate_per_hour, 10 * PL_MIB, PL_KIB);
    assert_contains(alert->message, "heap/malloc has grown 10 MiB/h (171 KiB a cycle)");
    assert_contains(alert->message, "will reach its limit (1 GiB) in about 3.5 days");
}

static void a_cache_that_fills_early_raises_nothing(void **state)
{
    night_add(&night, "process/private", night_cache)->limit = 4 * PL_GIB;
    replay(0);
}

static void an_early_alert_is_withdrawn_when_the_curve_bends(void **state)
{
    night_add(&night, "process/private", night_cache);
    night.criteria.alert_after_s = PL_HOUR_S;
    const pl_alert *alerts = replay(2);
    assert_true(alerts[0].firing && alerts[0].time_s >= PL_HOUR_S &&
                alerts[0].time_s < 2 * PL_HOUR_S);
    assert_true(!alerts[1].firing && alerts[1].time_s > 3 * PL_HOUR_S &&
                alerts[1].time_s < 5 * PL_HOUR_S);
    assert_string_equal(alerts[1].message, "process/private has levelled off at 130 MiB.");
}

static void a_near_limit_is_announced_before_it_is_reached(void **state)
{
    night_add(&night, "process/private", night_leak);
    pl_bound_set(&night.criteria.budgets, "process/private", 140 * PL_MIB);
    const pl_alert *alerts = replay(2);
    assert_int_equal(alerts[0].kind, PL_ALERT_LIMIT);
    assert_true(alerts[0].time_s < 3.2 * PL_HOUR_S);
    assert_near(alerts[0].time_s + alerts[0].time_to_limit_s, 4 * PL_HOUR_S, 120);
    assert_int_equal(alerts[1].kind, PL_ALERT_BUDGET);
}

static void tolerated_growth_raises_nothing(void **state)
{
    night_add(&night, "process/private", night_leak);
    night.criteria.tolerate = (pl_rate){ 20 * PL_MIB, false };
    replay(0);
}

static void the_grace_period_follows_the_plan(void **state)
{
    night_add(&night, "process/private", night_leak);
    assert_near(watch(1)->time_s, 1.125 * ALERTING_OPEN_ENDED_AFTER_S, 1200);
    night.run.planned_s = 8 * PL_HOUR_S;
    assert_near(watch(1)->time_s, 6 * PL_HOUR_S, 1200);
    night.run.planned_cycles = NIGHT_CYCLES * 0.4;
    assert_near(watch(1)->time_s, 3 * PL_HOUR_S, 900);
    night.criteria.alert_after_s = 2 * NIGHT_S;
    watch(0);
}

#define night_test(test) cmocka_unit_test_setup_teardown(test, begin, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        night_test(a_leak_in_several_series_is_one_alert),
        night_test(a_cache_that_fills_early_raises_nothing),
        night_test(an_early_alert_is_withdrawn_when_the_curve_bends),
        night_test(a_near_limit_is_announced_before_it_is_reached),
        night_test(tolerated_growth_raises_nothing),
        night_test(the_grace_period_follows_the_plan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
