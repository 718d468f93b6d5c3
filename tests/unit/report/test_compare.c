#include <math.h>

#include "report/history/compare.h"
#include "tests/unit/unit.h"

static summary_finding leak(char *id, char *function, double per_hour, double per_cycle)
{
    return (summary_finding){ .id = id,
                              .function = function,
                              .verdict = PL_LEAK,
                              .rate_per_hour = per_hour,
                              .rate_low = 0.99 * per_hour,
                              .rate_high = 1.01 * per_hour,
                              .rate_per_cycle = per_cycle,
                              .ceiling = NAN,
                              .hidden_per_hour = NAN,
                              .heap = function ? "malloc" : NULL };
}

/* An hour of 100 cycles. It leaks if anything is found, and heap/malloc is added if not given. */
static run_summary run_with(const summary_finding *findings, size_t count)
{
    static summary_finding lists[8][3];
    static size_t next;
    summary_finding *list = lists[next++ % 8];
    size_t added = !count || findings->function;
    list[0] = (summary_finding){ "heap/malloc", .verdict = count ? PL_UNDECIDED : PL_BOUNDED,
                                 .ceiling = NAN, .hidden_per_hour = count ? NAN : 100 };
    for (size_t i = 0; i < count; i++)
        list[added + i] = findings[i];
    return (run_summary){ .run = { .cycles = 100, .duration_s = PL_HOUR_S, .probe = "stacks" },
                          .valid = true,
                          .verdict = count ? PL_LEAK : PL_BOUNDED,
                          .findings = { list, added + count, added + count } };
}

static void assert_changes(run_summary before, run_summary after, const char *expected)
{
    comparison c = compare_runs(&before, &after);
    pl_buffer names = { 0 };
    pl_buffer_add_text(&names, "");
    PL_EACH (one, c.changes)
        pl_buffer_printf(&names, "%s%s", names.size ? " " : "", change_name(one->kind));
    assert_string_equal(names.bytes, expected);
    pl_buffer_clear(&names);
    comparison_clear(&c);
}

static void a_faster_machine_is_not_a_faster_leak(void **state)
{
    summary_finding slow = leak("a", "f", 1000, 10), fast = leak("a", "f", 3000, 10);
    assert_changes(run_with(&slow, 1), run_with(&fast, 1), "same");
}

static void rates_within_their_intervals_are_the_same(void **state)
{
    summary_finding before = leak("a", "f", 1000, 10), after = leak("a", "f", 1300, 13);
    assert_changes(run_with(&before, 1), run_with(&after, 1), "faster");
    after.rate_low = 800;
    after.rate_high = 1800;
    assert_changes(run_with(&before, 1), run_with(&after, 1), "same");
}

static void a_leak_whose_callers_changed_is_the_same_leak(void **state)
{
    summary_finding before = leak("a", "f", 1000, 10), after = leak("b", "f", 1000, 10);
    assert_changes(run_with(&before, 1), run_with(&after, 1), "same");
    after.function = "g";
    assert_changes(run_with(&before, 1), run_with(&after, 1), "new fixed");
}

static void a_second_leak_through_the_same_function_is_new(void **state)
{
    summary_finding both[] = { leak("a", "f", 1000, 10), leak("b", "f", 1000, 10) };
    assert_changes(run_with(both, 1), run_with(both, 2), "new same");
}

static void only_a_run_that_could_have_seen_a_leak_fixes_it(void **state)
{
    summary_finding stack = leak("a", "f", 1000, 10), total = leak("heap/malloc", NULL, 1000, 10);
    run_summary clean = run_with(NULL, 0), broken = clean, brief = run_with(NULL, 0);
    broken.valid = false;
    brief.verdict = brief.findings.items->verdict = PL_UNDECIDED;
    assert_changes(run_with(&stack, 1), clean, "fixed");
    assert_changes(run_with(&stack, 1), broken, "unclear");
    assert_changes(run_with(&stack, 1), brief, "unclear");

    run_summary without_stacks = run_with(&total, 1);
    without_stacks.run.probe = "counts";
    assert_changes(run_with((summary_finding[]){ total, stack }, 2), without_stacks,
                   "same unclear");
}

static void a_run_must_have_done_the_work_that_leaks(void **state)
{
    summary_finding stack = leak("a", "f", 1000, 10);
    run_summary clean = run_with(NULL, 0), unprobed = run_with(NULL, 0);
    unprobed.findings.items->id = "process/private";
    assert_changes(run_with(&stack, 1), unprobed, "unclear");
    assert_changes(unprobed, run_with(&stack, 1), "unclear");

    stack.level = "swamp";
    clean.levels = "\ntown\nswampland\n";
    assert_changes(run_with(&stack, 1), clean, "unclear");
    clean.levels = "\ntown\nswamp\n";
    assert_changes(run_with(&stack, 1), clean, "fixed");

    clean.run.cycles = 30;
    assert_changes(run_with(&stack, 1), clean, "fixed");
    clean.findings.items->hidden_per_hour = 400; /* more than 30 cycles would have lost */
    assert_changes(run_with(&stack, 1), clean, "unclear");
    clean.findings.items->hidden_per_hour = 1;
    stack.onset_s = PL_HOUR_S / 2;
    assert_changes(run_with(&stack, 1), clean, "unclear");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_faster_machine_is_not_a_faster_leak),
        cmocka_unit_test(rates_within_their_intervals_are_the_same),
        cmocka_unit_test(a_leak_whose_callers_changed_is_the_same_leak),
        cmocka_unit_test(a_second_leak_through_the_same_function_is_new),
        cmocka_unit_test(only_a_run_that_could_have_seen_a_leak_fixes_it),
        cmocka_unit_test(a_run_must_have_done_the_work_that_leaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
