/* Survivors count as growth only if the stack holds more for them. */
#include "tests/unit/unit.h"

#include "report/stacks/screening.h"
#include "store/base/units.h"

enum { BLOCK = 100, STEPS = 99, FIRST = 50, EACH = 30, LAST_HELD = (STEPS - FIRST) * EACH };

/* At the end, its blocks date evenly from the second half of the run, and none that the earlier
 * census saw has died. It holds `before` blocks until that half begins. */
static screening screen_late_survivors(double before)
{
    curve_point bytes[STEPS + 1], blocks[STEPS + 1];
    cohort cohorts[STEPS - FIRST];
    for (int i = 0; i <= STEPS; i++) {
        double at = (double)i / STEPS,
               share = i > FIRST ? (i - FIRST) / (double)(STEPS - FIRST) : 0;
        blocks[i] = (curve_point){ .x = at, .y = before + share * (LAST_HELD - before) };
        bytes[i] = (curve_point){ .x = at, .y = blocks[i].y * BLOCK };
        if (i > FIRST)
            cohorts[i - FIRST - 1] =
                (cohort){ bytes[i - 1].x, at, EACH * BLOCK, EACH, at <= 0.8 ? EACH : 0 };
    }
    const stack_history history = {
        { bytes, STEPS + 1 }, { blocks, STEPS + 1 }, cohorts, PL_COUNT(cohorts), 1, 0.8, false
    };
    return screening_of(&history, PL_MIB);
}

static void a_full_cache_whose_entries_come_to_live_longer_is_no_leak(void **state)
{
    assert_int_equal(screen_late_survivors(LAST_HELD).growth, GROWTH_NONE);
    assert_int_equal(screen_late_survivors(LAST_HELD + 10).growth, GROWTH_NONE);
    screening on_top = screen_late_survivors(0);
    assert_int_equal(on_top.growth, GROWTH_STEADY);
    assert_true(on_top.steady.by_survivors);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_cache_whose_entries_come_to_live_longer_is_no_leak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
