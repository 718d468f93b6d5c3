#include "daemon/session/extension.h"
#include "daemon/session/run_status.h"
#include "tests/unit/unit.h"

/* When a run that was planned for 100 s ends, given a letter for the verdict of each look. */
static double end_s(const char *verdicts, double most_s)
{
    extension e;
    double now_s = 100;
    extension_begin(&e, now_s, most_s);
    for (const char *v = verdicts;; v += v[1] != '\0') {
        pl_verdict verdict = *v == 'u' ? PL_UNDECIDED : *v == 'b' ? PL_BOUNDED : PL_LEAK;
        double wait_s = extension_note_look(&e, verdict, *v == 'h', now_s, 0);
        if (!wait_s)
            return now_s;
        now_s += wait_s;
    }
}

static void a_decided_plan_is_not_extended(void **state)
{
    assert_true(end_s("b", 1e6) == 100 && end_s("l", 1e6) == 100 && end_s("h", 1e6) == 100);
}

static void a_verdict_must_last_twice_as_long(void **state)
{
    assert_true(end_s("ub", 1e6) == 250 && end_s("ul", 1e6) == 250);
    assert_true(end_s("ubbbbul", 1e6) == 625);
    assert_true(end_s("ulubulbu", 1000) == 1100);
}

static void a_held_leak_must_last_three_times_as_long(void **state)
{
    assert_true(end_s("uh", 1e6) == 375);
}

static void a_stall_does_not_make_a_verdict_last(void **state)
{
    extension e;
    extension_begin(&e, 100, 1e6);
    assert_true(extension_note_look(&e, PL_UNDECIDED, false, 100, 60) > 0);
    assert_true(extension_note_look(&e, PL_LEAK, false, 125, 75) > 0);
    assert_true(extension_note_look(&e, PL_LEAK, false, 1000, 80) > 0);
    assert_true(extension_note_look(&e, PL_LEAK, false, 1100, 150) == 0);
}

static void the_progress_line_tells_of_it(void **state)
{
    run_status status = { .run = { .cycles = 400, .planned_cycles = 400 } };
    PL_AUTO char *planned = run_status_line(&status);
    assert_contains(planned, "cycle 400 of 400");
    status.run.cycles = 1397;
    PL_AUTO char *extended = run_status_line(&status);
    assert_contains(extended, "cycle 1,397, extended from 400");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_decided_plan_is_not_extended),
        cmocka_unit_test(a_verdict_must_last_twice_as_long),
        cmocka_unit_test(a_held_leak_must_last_three_times_as_long),
        cmocka_unit_test(a_stall_does_not_make_a_verdict_last),
        cmocka_unit_test(the_progress_line_tells_of_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
