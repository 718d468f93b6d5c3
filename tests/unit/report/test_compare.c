#include <math.h>

#include "report/history/compare.h"
#include "report/history/leak_lives.h"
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
static run_summary run_with(const summary_finding *given, size_t count)
{
    static summary_finding lists[16][4];
    static size_t next;
    summary_finding *list = lists[next++ % 16];
    size_t added = !count || given->function;
    list[0] = (summary_finding){ "heap/malloc", .verdict = count ? PL_UNDECIDED : PL_BOUNDED,
                                 .ceiling = NAN, .hidden_per_hour = count ? NAN : 100 };
    for (size_t i = 0; i < count; i++)
        list[added + i] = given[i];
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

/* The state of each leak after these runs, with the run in which it was first seen. */
static void assert_lives(const char *expected, size_t count, run_summary *runs)
{
    leak_lives lives = { 0 };
    for (size_t i = 0; i < count; i++) {
        runs[i].run.id = (int64_t)i + 1;
        runs[i].headline = "";
        leak_lives_add(&lives, &runs[i]);
    }
    PL_AUTO pl_buffer told = { 0 };
    pl_buffer_add_text(&told, "");
    PL_EACH (life, lives.all)
        pl_buffer_printf(
            &told, "%s%s %s from %d", told.size ? ", " : "", summary_finding_name(life->finding),
            leak_state_name(leak_state_since(life, (int64_t)count)), (int)life->first->run.id);
    assert_string_equal(told.bytes, expected);
    leak_lives_clear(&lives);
}

#define ASSERT_LIVES(expected, ...)                                                      \
    assert_lives(expected, sizeof((run_summary[]){ __VA_ARGS__ }) / sizeof(run_summary), \
                 (run_summary[]){ __VA_ARGS__ })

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

static void a_renamed_function_keeps_its_leak(void **state)
{
    summary_finding old = leak("a", "f", 1000, 10), renamed = leak("b", "g", 2000, 10.5);
    old.source = renamed.source = "sound.c:7";
    run_summary clean = run_with(NULL, 0), before = run_with(&old, 1),
                after = run_with(&renamed, 1);
    assert_changes(before, after, "same");
    ASSERT_LIVES("g open from 2", clean, before, after);
    ASSERT_LIVES("f fixed from 1, g new from 3", before, clean, after);
    assert_changes(before, run_with((summary_finding[]){ old, renamed }, 2), "new same");

    renamed.rate_per_cycle = 20;
    assert_changes(before, run_with(&renamed, 1), "new fixed");

    summary_finding helper = leak("c", "h", 1000, 10);
    old.paths = helper.callers = "0000000f ";
    assert_changes(run_with(&old, 1), run_with(&helper, 1), "same");
    assert_changes(run_with(&helper, 1), run_with(&old, 1), "same");

    summary_finding stripped = leak("d", "game+0x10", 1000, 10),
                    moved = leak("e", "game+0x18", 1000, 10);
    assert_changes(run_with(&stripped, 1), run_with(&moved, 1), "same");
}

static void stacks_that_one_run_joins_are_no_new_leaks_in_another(void **state)
{
    summary_finding whole = leak("a", "f", 1000, 10);
    summary_finding parts[] = { leak("a", "f", 600, 6), leak("b", "g", 400, 4) };
    whole.paths = "0000000f 00000009 ";
    parts[0].paths = "0000000f ";
    parts[1].paths = "00000009 ";
    run_summary joined = run_with(&whole, 1), apart = run_with(parts, 2);
    assert_changes(joined, apart, "same same");
    assert_changes(apart, joined, "same same");
    ASSERT_LIVES("f open from 1, g open from 1", joined, apart);
    ASSERT_LIVES("f open from 1", joined, apart, joined);
    ASSERT_LIVES("g fixed from 1, f open from 1", apart, run_with(parts, 1));
}

static void a_cache_beside_a_leak_of_the_same_name_fixes_nothing(void **state)
{
    summary_finding both[] = { leak("a", "f", 1000, 10), leak("a", "f", 0, 0) };
    both[1].verdict = PL_BOUNDED;
    assert_changes(run_with(both, 2), run_with(both, 2), "same");
}

static void a_leak_is_one_with_and_without_stacks(void **state)
{
    summary_finding both[] = { leak("heap/malloc", NULL, 1000, 10), leak("a", "f", 1000, 10) };
    run_summary clean = run_with(NULL, 0), counted = run_with(both, 1);
    counted.run.probe = "counts";
    both[0].explained = true;
    run_summary named = run_with(both, 2);
    ASSERT_LIVES("heap/malloc open from 2", clean, counted, counted);
    ASSERT_LIVES("f open from 2", clean, counted, named);
    ASSERT_LIVES("f open from 1", named, counted);
    ASSERT_LIVES("f fixed from 1", counted, named, counted, clean);
    counted.findings.items->rate_per_cycle = 100;
    ASSERT_LIVES("f open from 1, heap/malloc open from 2", named, counted);
}

static void a_role_decides_nothing_for_another(void **state)
{
    summary_finding server = leak("a", "f", 1000, 10), bot = leak("b", "g", 5000, 50);
    server.role = "server";
    bot.role = "bot";
    run_summary before = run_with(&server, 1), after = run_with(&bot, 1);
    before.findings.items->role = after.findings.items->role = "server";
    assert_changes(before, after, "unclear unclear");
    after.findings.items->verdict = PL_BOUNDED;
    assert_changes(before, after, "unclear fixed");

    summary_finding alone = leak("a", "f", 1000, 10);
    ASSERT_LIVES("f open from 1", run_with(&alone, 1), before);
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
        cmocka_unit_test(a_renamed_function_keeps_its_leak),
        cmocka_unit_test(stacks_that_one_run_joins_are_no_new_leaks_in_another),
        cmocka_unit_test(a_cache_beside_a_leak_of_the_same_name_fixes_nothing),
        cmocka_unit_test(a_leak_is_one_with_and_without_stacks),
        cmocka_unit_test(a_role_decides_nothing_for_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
