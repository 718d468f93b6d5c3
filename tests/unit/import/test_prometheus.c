#include <math.h>

#include "store/base/buffer.h"
#include "tests/unit/import/imported.h"

#define ANSWER(series) \
    "{\"status\":\"success\",\"data\":{\"resultType\":\"matrix\",\"result\":[" series "]}}"
#define SERIES(name, values)                                                                       \
    "{\"metric\":{\"job\":\"j\",\"__name__\":\"" name "\",\"instance\":\"i\"},\"values\":[" values \
    "]}"
#define LABELS "{instance=\"i\",job=\"j\"}"

static void values_are_strings_and_may_be_missing(void **state)
{
    assert_series(
        ANSWER(SERIES("rss_bytes", "[10,\"1e+3\"],[10.5,\"NaN\"],[11,\"+Inf\"],[11.5,\"2000\"]")),
        "rss_bytes" LABELS ": 0=1000 1.5=2000");
    assert_series("[{\"metric\":{},\"values\":[[1,\"5\"]]}]", "{}: 0=5");
}

static void pages_are_joined_without_their_shared_point(void **state)
{
    assert_series(ANSWER(SERIES("rss_bytes", "[1,\"1\"],[2,\"2\"]")) "\n" ANSWER(
                      SERIES("rss_bytes", "[2,\"2\"],[3,\"3\"]")),
                  "rss_bytes" LABELS ": 0=1 1=2 2=3");
}

static void an_unjudged_size_that_grows_allows_no_pass(void **state)
{
#define RISING "[1,\"1\"],[2,\"2\"],[3,\"3\"],[4,\"4\"]"
    assert_refused(ANSWER(SERIES("rss_bytes", "[1,\"9\"]") "," SERIES("client_bytes", RISING)),
                   "there is growth in client_bytes");
    assert_noted(ANSWER(SERIES("rss_bytes", "[1,\"9\"]") "," SERIES("client_bytes_total", RISING)),
                 "Not judged");
}

static void other_metrics_are_left_alone(void **state)
{
    assert_series(ANSWER(SERIES("process_open_fds", "[1,\"9\"]") "," SERIES(
                      "virtual_memory_bytes", "[1,\"8\"]") "," SERIES("rss_mib", "[1,\"1\"]")),
                  "(virtual_memory_bytes" LABELS "): 0=8; rss_mib" LABELS ": 0=1048576");
}

static void a_new_start_time_is_a_restart(void **state)
{
    assert_series(ANSWER(SERIES("rss_bytes", "[1,\"5\"],[2,\"6\"],[3,\"7\"]") "," SERIES(
                      "process_start_time_seconds", "[1,\"100\"],[2,\"101\"],[3,\"200\"]")),
                  "rss_bytes" LABELS ", life 1: 0=5 1=6; rss_bytes" LABELS ", life 2: 2=7");
}

/* A day at one point a minute; a shape gives NAN where the point is missing. */
static pl_recording day_of(const char *metric, double (*shape)(int minute))
{
    pl_buffer text = { 0 };
    pl_buffer_printf(&text, "[{\"metric\":{\"__name__\":\"%s\"},\"values\":[", metric);
    for (int minute = 0; minute < 1440; minute++)
        pl_buffer_printf(&text, "%s[%d,\"%.0f\"]", minute ? "," : "", 60 * minute, shape(minute));
    pl_buffer_add_text(&text, "]}]");
    pl_recording recording = imported(text.bytes, NULL);
    pl_buffer_clear(&text);
    return recording;
}

static size_t processes_in(const char *metric, double (*shape)(int minute))
{
    pl_recording recording = day_of(metric, shape);
    size_t count = recording.series.count;
    pl_recording_clear(&recording);
    return count;
}

static double killed_every_8_hours(int minute)
{
    return 2e8 + 1e6 * (minute % 480);
}

static double down_for_a_while(int minute)
{
    return minute >= 700 && minute < 710 ? NAN : 9e8 + 1e5 * (minute < 710 ? minute : minute - 710);
}

static double unreachable_for_a_while(int minute)
{
    return minute >= 700 && minute < 710 ? NAN : 9e8 + 1e5 * minute;
}

static double collected_hourly(int minute)
{
    return 2e8 + 5e6 * (minute % 60);
}

static double spiking_twice(int minute)
{
    return minute % 600 >= 500 ? 6e8 : 2e8;
}

static double scraped_every_third_minute(int minute)
{
    return 2e8 + 1e3 * (minute - minute % 3);
}

static void without_start_times_a_rare_deep_fall_is_a_restart(void **state)
{
    assert_int_equal(processes_in("rss_bytes", killed_every_8_hours), 3);
    assert_int_equal(processes_in("rss_bytes", down_for_a_while), 2);
    assert_int_equal(processes_in("rss_bytes", unreachable_for_a_while), 1);
    assert_int_equal(processes_in("rss_bytes", collected_hourly), 1);
    assert_int_equal(processes_in("rss_bytes", spiking_twice), 1);
    assert_int_equal(processes_in("jvm_memory_used_bytes", killed_every_8_hours), 1);
}

static void one_life_overrides_a_fall(void **state)
{
    pl_buffer text = { 0 };
    pl_buffer_add_text(&text, "[{\"values\":[");
    for (int second = 0; second < 20; second++)
        pl_buffer_printf(&text, "[%d,\"900\"],", second);
    pl_buffer_add_text(&text, "[99,\"100\"]]}]");
    for (int one_life = 0; one_life <= 1; one_life++) {
        pl_recording recording = imported(text.bytes, &(import_options){ .one_life = one_life });
        assert_int_equal(recording.series.count, one_life ? 1 : 2);
        pl_recording_clear(&recording);
    }
    pl_buffer_clear(&text);
}

static void repeats_of_one_scrape_count_once(void **state)
{
    pl_recording recording = day_of("rss_bytes", scraped_every_third_minute);
    assert_int_equal(recording.series.items->readings.count, 480);
    pl_recording_clear(&recording);
    assert_series("[{\"values\":[[0,\"1\"],[60,\"2\"],[120,\"2\"],[180,\"2\"],[900,\"3\"]]}]",
                  "{}: 0=1 60=2 900=3");
}

static void bad_answers_are_named(void **state)
{
    assert_refused("{\"status\":\"error\",\"errorType\":\"bad_data\",\"error\":\"parse error\"}",
                   "Prometheus answered with an error: parse error");
    assert_refused(ANSWER(""), "matched nothing");
    assert_refused(ANSWER("{\"metric\":{},\"value\":[1,\"1\"]}"),
                   "an instant query has no history");
    assert_refused(ANSWER(SERIES("m", "[1,\"many\"]")), "expected [<time>, \"<number>\"]");
    assert_refused("{\"data\":{\"result\":[\n\n{\"values\":[[1,",
                   ":3: expected [<time>, \"<number>\"], but the answer is cut short");
    assert_refused("{\"name\":\"something else\"}",
                   "expected an answer of Prometheus's query_range", .format = "prometheus");
}

static void counters_and_limits_decide_only_when_picked(void **state)
{
    const char *text = ANSWER(SERIES("sent_bytes_total", "[1,\"5\"]"));
    assert_refused(text, "sent_bytes_total is not memory in use");
    assert_series(text, "sent_bytes_total" LABELS ": 0=5", COLUMN("sent"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_strings_and_may_be_missing),
        cmocka_unit_test(pages_are_joined_without_their_shared_point),
        cmocka_unit_test(an_unjudged_size_that_grows_allows_no_pass),
        cmocka_unit_test(other_metrics_are_left_alone),
        cmocka_unit_test(a_new_start_time_is_a_restart),
        cmocka_unit_test(without_start_times_a_rare_deep_fall_is_a_restart),
        cmocka_unit_test(one_life_overrides_a_fall),
        cmocka_unit_test(repeats_of_one_scrape_count_once),
        cmocka_unit_test(bad_answers_are_named),
        cmocka_unit_test(counters_and_limits_decide_only_when_picked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
