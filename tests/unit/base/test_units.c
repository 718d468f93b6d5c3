#include <math.h>

#include "store/base/memory.h"
#include "store/base/units.h"
#include "tests/unit/unit.h"

typedef struct {
    const char *text;
    double value;
} example;

static void durations_are_read_as_people_write_them(void **state)
{
    const example examples[] = { { "250ms", 0.25 }, { "30s", 30 },    { "1h30m", 5400 },
                                 { "1.5h", 5400 },  { "2d", 172800 }, { "1h 30min", 5400 },
                                 { "0", 0 },        { "45", 45 },     { "8H", 28800 } };
    for (size_t i = 0; i < PL_COUNT(examples); i++) {
        double seconds;
        assert_true(pl_parse_duration(examples[i].text, &seconds, &(pl_error){ 0 }));
        assert_near(seconds, examples[i].value, 1e-9);
    }
}

static void sizes_are_binary_unless_they_end_in_a_plain_b(void **state)
{
    const example examples[] = {
        { "512MiB", 512 * PL_MIB }, { "2G", 2 * PL_GIB }, { "100", 100 },
        { "1.5 KiB", 1536 },        { "1MB", 1e6 },       { "48mib", 48 * PL_MIB }
    };
    for (size_t i = 0; i < PL_COUNT(examples); i++) {
        double bytes;
        assert_true(pl_parse_size(examples[i].text, &bytes, &(pl_error){ 0 }));
        assert_near(bytes, examples[i].value, 0);
    }
}

static void rates_are_per_hour_or_per_cycle(void **state)
{
    pl_rate rate;
    pl_error err;
    assert_true(pl_parse_rate("24MiB/d", &rate, &err));
    assert_true(rate.amount == PL_MIB && !rate.per_cycle);
    assert_true(pl_parse_rate("4KiB/cycle", &rate, &err));
    assert_true(rate.amount == 4096 && rate.per_cycle);
    assert_false(pl_parse_rate("4KiB", &rate, &err));
    assert_false(pl_parse_rate("4KiB/frame", &rate, &err));
}

static void nonsense_is_refused_by_name(void **state)
{
    const char *const texts[] = { "",    "-1",   "1h30", "1,5",       "1e3",
                                  "nan", "1..2", ".",    "5 parsecs", "99999999999999999999999" };
    for (size_t i = 0; i < PL_COUNT(texts); i++) {
        double value;
        pl_error err;
        assert_false(pl_parse_duration(texts[i], &value, &err));
        assert_contains(err.message, texts[i]);
        assert_false(pl_parse_size(texts[i], &value, &err));
    }
}

static void amounts_are_short(void **state)
{
    assert_string_equal(pl_bytes(62464).text, "61 KiB");
    assert_string_equal(pl_bytes(1023.9).text, "1 KiB");
    assert_string_equal(pl_bytes(-1.5 * PL_GIB).text, "-1.5 GiB");
    assert_string_equal(pl_bytes(NAN).text, "?");
    assert_string_equal(pl_count(-1234567).text, "-1,234,567");
    assert_string_equal(pl_count(0.25).text, "0.25");
    assert_string_equal(pl_duration(0.25).text, "250 ms");
    assert_string_equal(pl_duration(59.7).text, "1 min");
    assert_string_equal(pl_duration(11400).text, "3 h 10 min");
    assert_string_equal(pl_duration(9 * PL_DAY_S).text, "9 days");
    assert_string_equal(pl_utc_timestamp(86400).text, "1970-01-02T00:00:00Z");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_are_read_as_people_write_them),
        cmocka_unit_test(sizes_are_binary_unless_they_end_in_a_plain_b),
        cmocka_unit_test(rates_are_per_hour_or_per_cycle),
        cmocka_unit_test(nonsense_is_refused_by_name),
        cmocka_unit_test(amounts_are_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
