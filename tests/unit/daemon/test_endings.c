#include <math.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

#include "daemon/session/budgets.h"
#include "daemon/session/endings.h"
#include "tests/unit/unit.h"

static void a_kill_is_for_memory_only_if_the_kernel_says_so(void **state)
{
    exit_facts facts = { .wait_status = SIGKILL };
    assert_int_equal(ending_of_exit(&facts).end, PL_END_CRASHED);
    facts.after_oom_kill = true;
    assert_int_equal(ending_of_exit(&facts).end, PL_END_OUT_OF_MEMORY);
    assert_true(ending_of_exit(&facts).target_failed);
    facts.wait_status = SIGSEGV;
    assert_int_equal(ending_of_exit(&facts).end, PL_END_CRASHED);
}

static void a_clean_exit_fails_only_when_it_is_early(void **state)
{
    assert_false(ending_of_exit(&(exit_facts){ .wait_status = 0 }).target_failed);
    assert_true(ending_of_exit(&(exit_facts){ .wait_status = 0, .early = true }).target_failed);
    assert_true(ending_of_exit(&(exit_facts){ .wait_status = W_EXITCODE(64, 0) }).target_failed);
}

static void a_stuck_cycle_does_not_pass_when_time_is_up(void **state)
{
    progress_facts facts = {
        .ready = true, .has_cycles = true, .cycles = 50, .step_s = 0.05, .longest_cycle_s = 0.1
    };
    assert_int_equal(ending_when_asked(PL_END_COMPLETED, &facts).end, PL_END_COMPLETED);
    facts.step_s += ending_grace_s(PL_END_COMPLETED, &facts);
    assert_int_equal(ending_when_asked(PL_END_COMPLETED, &facts).end, PL_END_HUNG);
    assert_int_equal(ending_when_asked(PL_END_STOPPED, &facts).end, PL_END_HUNG);
}

static void a_long_cycle_is_not_waited_for(void **state)
{
    progress_facts facts = { .ready = true,
                             .has_cycles = true,
                             .cycles = 5,
                             .step_s = 25,
                             .longest_cycle_s = 31,
                             .hold_s = 30 };
    assert_near(ending_grace_s(PL_END_COMPLETED, &facts), 0, 0);
    assert_int_equal(ending_when_asked(PL_END_COMPLETED, &facts).end, PL_END_COMPLETED);
    facts.cycles = 0;
    assert_int_equal(ending_when_asked(PL_END_COMPLETED, &facts).end, PL_END_ERROR);
}

static bool guard_objects(double guard_bytes, double held_gib, double available_gib)
{
    sample taken = { .private_bytes = held_gib * PL_GIB,
                     .machine = { 16 * PL_GIB, available_gib * PL_GIB, 0 } };
    char *violation = guard_violation(guard_bytes, &taken);
    free(violation);
    return violation != NULL;
}

static void the_guard_blames_only_a_target_that_holds_much(void **state)
{
    assert_true(guard_objects(NAN, 14, 0.5));
    assert_false(guard_objects(NAN, 14, 1.5));
    assert_false(guard_objects(NAN, 1, 0.1));
    assert_false(guard_objects(0, 15, 0.1));
}

static void until_follows_daylight_saving(void **state)
{
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
    const double evening = 1774731600; /* 2026-03-28 22:00, before the clocks go forward */
    assert_near(run_clock_next(7 * 60 + 30, evening) - evening, 8.5 * PL_HOUR_S, 0);
    assert_near(run_clock_next(23 * 60, evening) - evening, PL_HOUR_S, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kill_is_for_memory_only_if_the_kernel_says_so),
        cmocka_unit_test(a_clean_exit_fails_only_when_it_is_early),
        cmocka_unit_test(a_stuck_cycle_does_not_pass_when_time_is_up),
        cmocka_unit_test(a_long_cycle_is_not_waited_for),
        cmocka_unit_test(the_guard_blames_only_a_target_that_holds_much),
        cmocka_unit_test(until_follows_daylight_saving),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
