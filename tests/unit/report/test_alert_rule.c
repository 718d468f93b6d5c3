#include "store/base/memory.h"
#include "tests/unit/unit.h"

#include <string.h>

#include "report/alerting/alert_rule.h"

enum { WINDOW_H = 24 };

/* One letter for each evaluation, an hour apart: . level, ? doubt, g growth, L growth near a limit.
 * The answer has, at the same places, G and L for alerts and W for a withdrawal. */
static const char *play(const char *conditions, size_t grace, bool finished)
{
    static char steps[64];
    alert_rule rule = { 0 };
    size_t count = strlen(conditions);
    for (size_t i = 0; i < count; i++) {
        alert_input input = {
            .time_s = 3600.0 * (i + 1),
            .elapsed_s = 3600.0 * PL_MIN(i + 1, WINDOW_H),
            .condition = conditions[i] == '.'   ? CONDITION_LEVEL
                         : conditions[i] == '?' ? CONDITION_DOUBT
                                                : CONDITION_GROWTH,
            .grace_over = i >= grace,
            .limit_near = conditions[i] == 'L',
            .last = finished && i + 1 == count,
        };
        steps[i] = "-GLW"[alert_rule_evaluate(&rule, &input)];
    }
    steps[count] = '\0';
    return steps;
}

static void a_cache_that_fills_in_time_is_never_announced(void **state)
{
    assert_string_equal(play("ggggggggggg??...", 10, true), "----------------");
}

static void a_leak_is_announced_once_after_it_has_held(void **state)
{
    assert_string_equal(play("gggggggggggggggg", 10, true), "------------G---");
}

static void a_flicker_is_not_announced(void **state)
{
    assert_string_equal(play("..........g?g.g.", 5, true), "----------------");
}

static void doubt_neither_ends_an_episode_nor_starts_another(void **state)
{
    assert_string_equal(play("gggg????gggg.ggg", 2, true), "---G------------");
}

static void an_alert_is_withdrawn_and_a_new_episode_has_its_own(void **state)
{
    assert_string_equal(play("gggg?....ggggg", 2, false), "---G--W----G--");
}

static void in_a_rolling_window_the_daily_ebb_ends_no_episode(void **state)
{
    assert_string_equal(play("gggggggggggggggggggggggg........gggggggg..............", 2, false),
                        "---G------------------------------------------------W-");
}

static void a_near_limit_does_not_wait_and_stands_for_the_growth_alert(void **state)
{
    assert_string_equal(play("ggLLLLLLLLLLLL", 8, true), "--L-----------");
}

static void a_limit_that_comes_near_later_is_news(void **state)
{
    assert_string_equal(play("ggggggLLLL..", 2, false), "---G--L----W");
}

static void the_last_evaluation_does_not_wait(void **state)
{
    assert_string_equal(play("...........g", 8, true), "-----------G");
    assert_string_equal(play("...........g", 8, false), "------------");
    assert_string_equal(play("gggggggggggg", 20, true), "------------");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cache_that_fills_in_time_is_never_announced),
        cmocka_unit_test(a_leak_is_announced_once_after_it_has_held),
        cmocka_unit_test(a_flicker_is_not_announced),
        cmocka_unit_test(doubt_neither_ends_an_episode_nor_starts_another),
        cmocka_unit_test(an_alert_is_withdrawn_and_a_new_episode_has_its_own),
        cmocka_unit_test(in_a_rolling_window_the_daily_ebb_ends_no_episode),
        cmocka_unit_test(a_near_limit_does_not_wait_and_stands_for_the_growth_alert),
        cmocka_unit_test(a_limit_that_comes_near_later_is_news),
        cmocka_unit_test(the_last_evaluation_does_not_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
