#include <time.h>

#include "daemon/schedule/start_policy.h"
#include "daemon/session/run_record.h"
#include "tests/unit/unit.h"

enum { MONDAY_TO_FRIDAY = 0x3e, NIGHT_START = 22 * 60, NIGHT_END = 7 * 60 + 30 };

/* In 2026, Berlin's clocks go forward on Sunday 29 March and back on Sunday 25 October. */
static int live_in_berlin(void **state)
{
    setenv("TZ", "Europe/Berlin", 1);
    tzset();
    return 0;
}

static double at(const char *month_day_time_offset)
{
    struct tm parts = { .tm_year = 2026 - 1900 };
    assert_non_null(strptime(month_day_time_offset, "%m-%d %H:%M %z", &parts));
    long offset = parts.tm_gmtoff;
    return (double)(timegm(&parts) - offset);
}

static void assert_window(time_window w, const char *opens, const char *closes)
{
    assert_near(w.opens_at, at(opens), 0);
    assert_near(w.closes_at, at(closes), 0);
}

static void a_night_keeps_its_local_hours_when_the_clocks_change(void **state)
{
    calendar nights = { .start_minute = NIGHT_START, .until_minute = NIGHT_END };
    assert_window(calendar_window(&nights, at("03-28 12:00 +01")), "03-28 22:00 +01",
                  "03-29 07:30 +02");
    assert_window(calendar_window(&nights, at("10-25 02:30 +01")), "10-24 22:00 +02",
                  "10-25 07:30 +01");
}

static void a_skipped_start_comes_late_and_a_repeated_one_once(void **state)
{
    calendar early = { .start_minute = 150, .until_minute = NO_TIME_OF_DAY, .duration_s = 600 };
    assert_window(calendar_window(&early, at("03-29 00:00 +01")), "03-29 03:30 +02",
                  "03-29 03:40 +02");
    assert_window(calendar_window(&early, at("10-25 00:00 +02")), "10-25 02:30 +02",
                  "10-25 02:40 +02");
    assert_near(calendar_window(&early, at("10-25 02:10 +01")).opens_at, at("10-26 02:30 +01"), 0);
}

static void fridays_night_ends_on_saturday_and_mondays_is_next(void **state)
{
    calendar nights = { NIGHT_START, MONDAY_TO_FRIDAY, NIGHT_END, 0 };
    assert_window(calendar_window(&nights, at("06-06 03:00 +02")), "06-05 22:00 +02",
                  "06-06 07:30 +02");
    assert_window(calendar_window(&nights, at("06-06 07:30 +02")), "06-08 22:00 +02",
                  "06-09 07:30 +02");
}

static start_policy start_policy_of(int start_minute, int until_minute, bool restart, double now)
{
    session_config config = session_config_default();
    config.job.start_minute = start_minute;
    config.job.restart = restart;
    config.session.until_minute = until_minute;
    start_policy r = start_policy_new(&config, now);
    session_config_clear(&config);
    return r;
}

static void a_year_has_one_run_a_night(void **state)
{
    double now = at("01-01 12:00 +01"), soaked_s = 0;
    start_policy r = start_policy_of(NIGHT_START, NIGHT_END, false, now);
    for (int night = 0; night < 365; night++) {
        start_policy_advance(&r, now);
        now = start_policy_next_start(&r, now);
        struct tm local;
        localtime_r(&(time_t){ (time_t)now }, &local);
        assert_int_equal(local.tm_yday, night);
        assert_int_equal(60 * local.tm_hour + local.tm_min, NIGHT_START);
        session_settings settings = { 0 };
        start_policy_limit_run(&r, &settings, now);
        now += settings.duration_s;
        soaked_s += settings.duration_s;
        start_policy_note_end(&r, &(pl_run){ .end = PL_END_COMPLETED }, now);
    }
    assert_near(soaked_s, 365 * 9.5 * PL_HOUR_S, 0);
}

static void a_late_daemon_joins_a_night_unless_it_was_done(void **state)
{
    double now = at("06-02 03:00 +02");
    start_policy r = start_policy_of(NIGHT_START, NIGHT_END, false, now);
    pl_run earlier = { .started_at = at("06-01 22:00 +02"), .end = PL_END_INTERRUPTED };
    start_policy_note_history(&r, &earlier);
    assert_near(start_policy_next_start(&r, now), now, 0);
    earlier.end = PL_END_COMPLETED;
    start_policy_note_history(&r, &earlier);
    assert_near(start_policy_next_start(&r, now), at("06-02 22:00 +02"), 0);
}

static void a_window_without_an_end_is_not_joined_at_noon(void **state)
{
    double now = at("06-02 12:00 +02");
    start_policy r = start_policy_of(NIGHT_START, NO_TIME_OF_DAY, false, now);
    assert_near(start_policy_next_start(&r, now), at("06-02 22:00 +02"), 0);
}

static void restarts_slow_down_then_stop_until_the_next_night(void **state)
{
    const pl_run crash = { .end = PL_END_CRASHED, .target_failed = true, .duration_s = 1 };
    const double pauses_s[] = { 1, 2, 4, 8, 16, 32, 64, 128, 256, 300 };
    double now = at("06-01 22:00 +02");
    start_policy r = start_policy_of(NIGHT_START, NIGHT_END, true, now);
    for (size_t i = 0; i < PL_COUNT(pauses_s); i++) {
        start_policy_note_end(&r, &crash, now);
        assert_near(start_policy_next_start(&r, now), now + pauses_s[i], 0);
        now += pauses_s[i];
    }
    start_policy_note_end(&r, &crash, now);
    now = start_policy_next_start(&r, now);
    assert_near(now, at("06-02 22:00 +02"), 0);
    assert_true(start_policy_advance(&r, now));
    assert_near(start_policy_next_start(&r, now), now, 0);
}

static void a_clock_that_is_set_back_repeats_no_night_and_skips_none(void **state)
{
    double now = at("06-02 01:00 +02");
    start_policy r = start_policy_of(NIGHT_START, NIGHT_END, false, now);
    start_policy_note_end(&r, &(pl_run){ .end = PL_END_COMPLETED }, now);
    now -= PL_HOUR_S;
    start_policy_advance(&r, now);
    assert_near(start_policy_next_start(&r, now), at("06-02 22:00 +02"), 0);
    now = at("05-01 12:00 +02");
    start_policy_advance(&r, now);
    assert_near(start_policy_next_start(&r, now), at("05-01 22:00 +02"), 0);
}

static void until_follows_daylight_saving(void **state)
{
    const double evening = 1774731600; /* 2026-03-28 22:00, before the clocks go forward */
    assert_near(next_time_of_day(7 * 60 + 30, evening) - evening, 8.5 * PL_HOUR_S, 0);
    assert_near(next_time_of_day(23 * 60, evening) - evening, PL_HOUR_S, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(until_follows_daylight_saving),
        cmocka_unit_test(a_night_keeps_its_local_hours_when_the_clocks_change),
        cmocka_unit_test(a_skipped_start_comes_late_and_a_repeated_one_once),
        cmocka_unit_test(fridays_night_ends_on_saturday_and_mondays_is_next),
        cmocka_unit_test(a_year_has_one_run_a_night),
        cmocka_unit_test(a_late_daemon_joins_a_night_unless_it_was_done),
        cmocka_unit_test(a_window_without_an_end_is_not_joined_at_noon),
        cmocka_unit_test(restarts_slow_down_then_stop_until_the_next_night),
        cmocka_unit_test(a_clock_that_is_set_back_repeats_no_night_and_skips_none),
    };
    return cmocka_run_group_tests(tests, live_in_berlin, NULL);
}
