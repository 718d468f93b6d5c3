#include <math.h>
#include <time.h>

#include "daemon/session/run_record.h"
#include "tests/unit/unit.h"

static void a_kill_is_for_memory_only_if_the_kernel_says_so(void **state)
{
    process_exit killed = { EXIT_KILLED, 137, .cause = "SIGKILL" },
                 crashed = { EXIT_CRASH, 139, .cause = "SIGSEGV" };
    assert_int_equal(ending_of_exit("it", &killed, false, false).end, PL_END_CRASHED);
    assert_int_equal(ending_of_exit("it", &killed, true, false).end, PL_END_OUT_OF_MEMORY);
    assert_true(ending_of_exit("it", &killed, true, false).target_failed);
    assert_int_equal(ending_of_exit("it", &crashed, true, false).end, PL_END_CRASHED);
}

static void a_clean_exit_fails_only_when_it_is_early(void **state)
{
    process_exit clean = { .kind = EXIT_NORMAL }, failed = { EXIT_NORMAL, .status = 64 };
    assert_false(ending_of_exit("it", &clean, false, false).target_failed);
    assert_true(ending_of_exit("it", &clean, false, true).target_failed);
    assert_true(ending_of_exit("it", &failed, false, false).target_failed);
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

static bool guard_ends(double guard_bytes, double held_gib, double available_gib)
{
    machine_memory machine = { 16 * PL_GIB, available_gib * PL_GIB, 0 };
    return ending_by_guard(guard_bytes, held_gib * PL_GIB, &machine).end == PL_END_OUT_OF_MEMORY;
}

static void the_guard_blames_only_a_target_that_holds_much(void **state)
{
    assert_true(guard_ends(NAN, 14, 0.5));
    assert_false(guard_ends(NAN, 14, 1.5));
    assert_false(guard_ends(NAN, 1, 0.1));
    assert_false(guard_ends(0, 15, 0.1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kill_is_for_memory_only_if_the_kernel_says_so),
        cmocka_unit_test(a_clean_exit_fails_only_when_it_is_early),
        cmocka_unit_test(a_stuck_cycle_does_not_pass_when_time_is_up),
        cmocka_unit_test(a_long_cycle_is_not_waited_for),
        cmocka_unit_test(the_guard_blames_only_a_target_that_holds_much),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
