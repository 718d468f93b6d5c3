#include <math.h>

#include "report/text/wording.h"
#include "tests/unit/unit.h"

typedef struct {
    pl_recording recording;
    pl_series series;
    series_finding lead;
    findings found;
} scene;

static void set_leak(scene *s, char *name, pl_unit unit, double per_cycle)
{
    *s = (scene){ .series = { .name = name, .unit = unit, .decides = true } };
    s->lead = (series_finding){ &s->series,        pl_series_kind_named(name),
                                .samples = 100,    .trend = trend_of_rule(RULE_NONE),
                                .fails_run = true, .budget = NAN,
                                .limit = NAN };
    s->lead.trend.verdict = PL_LEAK;
    s->lead.trend.rate_per_cycle = per_cycle;
    s->lead.trend.rate_per_hour = 100 * per_cycle;
    s->found = (findings){ &s->recording, .valid = true, .verdict = PL_LEAK,
                           .series = { &s->lead, 1, 1 }, .lead = &s->lead };
}

static void assert_headline(const scene *s, const char *expected)
{
    char *headline = wording_headline(&s->found);
    assert_string_equal(headline, expected);
    free(headline);
}

static void names_the_level_the_function_and_the_budget(void **state)
{
    scene s;
    set_leak(&s, "heap/malloc", PL_UNIT_BYTES, 20 * PL_KIB);
    assert_headline(&s, "Leaks 20 KiB per cycle, in the malloc heap");

    char *names[] = { "town", "swamp" };
    level_finding levels[] = { { .level = 1, .bytes_per_cycle = 61 * PL_KIB, .stands_out = true },
                               { 0 } };
    pl_shown_frame frames[] = { { .source.function = "xmalloc" },
                                { .source.function = "plant_tree", .module = "libfoliage.so" } };
    suspect top = {
        .heap = "malloc", .frames = { frames, 2, 2 }, .headline_frame = 1, .trend = s.lead.trend
    };
    s.recording.levels = (pl_strings){ names, 2, 2 };
    s.found.culprit = &top;
    s.found.culprit_levels = (level_findings){ .levels = { levels, 2, 2 } };
    s.found.suspects = (suspect_list){ &top, 1, 1 };
    s.lead.limit = s.lead.budget = 2 * PL_GIB;
    s.lead.limit_name = "its budget";
    s.lead.trend.time_to_limit_s = 9 * PL_DAY_S;
    assert_headline(&s, "Leaks 61 KiB per load of swamp, in plant_tree (libfoliage.so); reaches its"
                        " 2 GiB budget in 9 days");

    top.suppressed = true;
    s.found.culprit = NULL;
    levels[0].stands_out = false;
    s.lead.trend.time_to_limit_s = 9000 * PL_DAY_S;
    assert_headline(&s, "Leaks 20 KiB per cycle, in the malloc heap");
}

static void every_leak_is_owned_up_to_and_none_is_blamed_for_another(void **state)
{
    scene s;
    set_leak(&s, "process/private", PL_UNIT_BYTES, 100 * PL_KIB);
    pl_shown_frame frames[] = { { .source.function = "plant" }, { .source.function = "spawn" } };
    suspect stacks[2];
    for (size_t i = 0; i < 2; i++)
        stacks[i] =
            (suspect){ .heap = "malloc", .frames = { &frames[i], 1, 1 }, .trend.verdict = PL_LEAK };
    s.found.suspects = (suspect_list){ stacks, 2, 2 };
    assert_headline(&s, "Leaks 100 KiB per cycle, in private memory; plant and 1 more leak too");

    s.found.culprit = stacks;
    stacks[0].trend.rate_per_cycle = 60 * PL_KIB;
    stacks[0].trend.rate_per_hour = 6000 * PL_KIB;
    assert_headline(&s, "Leaks 60 KiB per cycle, in plant; spawn leaks too");

    s.lead.limit = PL_GIB;
    s.lead.limit_name = "its limit";
    s.lead.trend.time_to_limit_s = 3 * PL_DAY_S;
    assert_headline(&s, "Leaks 60 KiB per cycle, in plant; private memory, at 100 KiB per cycle,"
                        " reaches its limit (1 GiB) in 3 days; spawn leaks too");
    s.lead.limit_name = NULL;

    series_finding both[] = { s.lead, s.lead };
    both[1].series = &(pl_series){ .name = "process/fds", .unit = PL_UNIT_COUNT, .decides = true };
    both[1].kind = PL_SERIES_DESCRIPTORS;
    s.found.series.items = both;
    s.found.series.count = 2;
    s.found.lead = both;
    s.found.suspects.count = 1;
    assert_headline(&s, "Leaks 60 KiB per cycle, in plant; the descriptor count leaks too");
}

static void growth_that_follows_time_is_quoted_by_the_clock(void **state)
{
    scene s;
    set_leak(&s, "process/private", PL_UNIT_BYTES, PL_MIB);
    s.found.levels.follows = GROWTH_FOLLOWS_TIME;
    s.recording.run.duration_s = PL_HOUR_S;
    assert_headline(&s, "Leaks 100 MiB per hour, in private memory");
    s.recording.run.duration_s = 20;
    assert_headline(&s, "Leaks 28.4 KiB per second, in private memory");
}

static void a_count_is_named_for_what_it_counts(void **state)
{
    scene s;
    set_leak(&s, "process/fds", PL_UNIT_COUNT, 1.001);
    assert_headline(&s, "Leaks 1 file descriptor per cycle");
    set_leak(&s, "process/children", PL_UNIT_COUNT, 2);
    assert_headline(&s, "Leaks 2 children per cycle");
}

static void a_broken_budget_comes_first(void **state)
{
    scene s;
    set_leak(&s, "heap/malloc", PL_UNIT_BYTES, PL_KIB);
    s.found.over_budget = s.lead.over_budget = true;
    s.lead.peak = 3 * PL_MIB;
    s.lead.budget = 2 * PL_MIB;
    assert_headline(&s, "Over budget: the malloc heap reached 3 MiB, past its budget of 2 MiB."
                        " Leaks 1 KiB per cycle, in the malloc heap");
}

static void tolerated_growth_is_not_called_no_leak(void **state)
{
    scene s;
    set_leak(&s, "heap/malloc", PL_UNIT_BYTES, PL_KIB);
    s.found.verdict = PL_BOUNDED;
    s.lead.fails_run = false;
    s.lead.tolerated = true;
    assert_headline(&s, "No leak beyond what is tolerated or suppressed");
}

static void assert_place(const char *function, const char *module, const char *expected)
{
    char *place = wording_place(function, module);
    assert_string_equal(place, expected);
    free(place);
}

static void a_long_signature_keeps_its_outline(void **state)
{
    assert_place("Pool<int>::grow(size_t)", "game", "Pool<int>::grow(size_t) (game)");
    assert_place("Cache<std::pair<int, long>, std::less<int> >::put(std::vector<char> const&)::f()",
                 NULL, "Cache<...>::put(...)::f()");
    assert_place("(anonymous namespace)::name[abi:cxx11](int)", NULL, "name(int)");
    assert_place("ui::operator<<(std::basic_ostream<char, std::char_traits<char> >&, Hud const&)",
                 NULL, "ui::operator<<(...)");
    assert_place("Handle<std::vector<Mesh, std::allocator<Mesh> >, std::less<int> >::operator->()",
                 NULL, "Handle<...>::operator->()");
    assert_place("game+0x1f0", "game", "game+0x1f0");
    assert_place("game_tick", "game", "game_tick (game)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_the_level_the_function_and_the_budget),
        cmocka_unit_test(every_leak_is_owned_up_to_and_none_is_blamed_for_another),
        cmocka_unit_test(growth_that_follows_time_is_quoted_by_the_clock),
        cmocka_unit_test(a_count_is_named_for_what_it_counts),
        cmocka_unit_test(a_long_signature_keeps_its_outline),
        cmocka_unit_test(a_broken_budget_comes_first),
        cmocka_unit_test(tolerated_growth_is_not_called_no_leak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
