#include "report/levels/levels.h"
#include "tests/unit/unit.h"

#include <math.h>

#include "store/model/script.h"

enum { LEVELS = 4, SWAMP = 1, LEAK = 61440, CYCLES_PER_EPOCH = 12 };

typedef struct {
    int cycles; /* 0 selects 240 */
    unsigned short seed;
    bool fixed_order, with_births, unnamed;
    bool high_water;  /* nothing is given back, as with resident memory */
    bool unconfirmed; /* the total is no leak by itself */
    double reborn;    /* what the stack grows by realloc, as a multiple of its other growth */
    double sizes[LEVELS], leaks[LEVELS], seconds[LEVELS]; /* 0 seconds select 1 */
    double leak_spread, noise, seconds_spread, leak_per_s;
    double cache_per_cycle; /* over the first fifth of the cycles, or all if unconfirmed */
    int idle_every;
} tour;

#define UNEQUAL_SIZES .sizes = { 8e6, 1e6, 30e6, 4e6 }

static double gaussian(unsigned short *random)
{
    return sqrt(-2 * log(1 - erand48(random))) * cos(2 * M_PI * erand48(random));
}

static void add_birth(pl_recording *r, uint32_t level, double bytes)
{
    const pl_cycle *cycle = &PL_LAST(r->cycles);
    pl_profile *p = &r->profile;
    if ((cycle->number - 1) % CYCLES_PER_EPOCH == 0) {
        for (size_t i = 0; i < LEVELS; i++) {
            PL_PUSH(p->epochs,
                    (pl_epoch){ cycle->start_s, .level = pl_strdup(r->levels.items[i]) });
            PL_PUSH(p->stacks.items[0].cohorts, (pl_cohort){ .epoch = p->epochs.count - 1 });
        }
    }
    size_t first = p->epochs.count - LEVELS;
    for (size_t i = 0; i < LEVELS; i++)
        p->epochs.items[first + i].to_s = cycle->end_s;
    p->stacks.items[0].cohorts.items[first + level].bytes += (int64_t)bytes;
}

static level_findings attribute(tour n)
{
    static const char *const names[] = { "town", "swamp", "keep", "mine", PL_IDLE_LEVEL };
    unsigned short random[3] = { 1, n.seed, n.seed * 977 };
    int cycles = n.cycles ? n.cycles : 240;
    pl_recording r = { 0 };
    pl_readings readings = { 0 };
    for (int i = 0; !n.unnamed && i < LEVELS + (n.idle_every > 0); i++)
        pl_strings_add(&r.levels, names[i]);
    PL_PUSH(r.profile.stacks, (pl_stack){ .heap = pl_strdup("malloc") });
    double time_s = 0, kept = 50e6, lost = 0, held = 0;
    for (int32_t number = 1, loads = 0, level = 0; number <= cycles; number++) {
        bool idle = n.idle_every && number % n.idle_every == 0;
        if (!idle)
            level = n.fixed_order ? loads++ % LEVELS : (int)(erand48(random) * LEVELS);
        double seconds = n.seconds[level] ? n.seconds[level] : 1;
        seconds *= 1 + n.seconds_spread * (2 * erand48(random) - 1);
        double left = idle ? 0 : n.leaks[level] * (1 + n.leak_spread * (2 * erand48(random) - 1));
        kept += left + n.leak_per_s * seconds +
                (number < cycles / 5 || n.unconfirmed ? n.cache_per_cycle : 0);
        lost += left;
        uint32_t named = n.unnamed ? PL_NONE : idle ? LEVELS : (uint32_t)level;
        PL_PUSH(r.cycles, (pl_cycle){ number, named, time_s, time_s + seconds });
        PL_PUSH(readings, (pl_reading){ time_s + seconds / 2, kept + 99e6, number, false });
        time_s += seconds;
        held = fmax(n.high_water ? held : 0, kept + n.sizes[level]);
        double value = held + n.noise * gaussian(random);
        PL_PUSH(readings, (pl_reading){ time_s, value, number, true });
        if (n.with_births)
            add_birth(&r, level, left + (number == cycles ? n.sizes[level] : 0));
    }
    PL_PUSH(r.profile.snapshots, (pl_snapshot){ time_s, .has_census = n.with_births });
    levels_input input = { &r,
                           &readings,
                           .verdict = n.unconfirmed ? PL_UNDECIDED : PL_LEAK,
                           .exact = !n.high_water,
                           .stacks = { &(uint32_t){ 0 }, .count = n.with_births },
                           .stacks_per_cycle = lost / cycles * (1 + n.reborn) };
    level_findings found = levels_attribute(&input);
    pl_recording_clear(&r);
    PL_CLEAR(readings);
    return found;
}

static void assert_swamp_alone(tour n, double margin)
{
    level_findings found = attribute(n);
    assert_int_equal(found.levels.items[0].level, SWAMP);
    PL_EACH (level, found.levels) {
        assert_near(level->bytes_per_cycle, level->level == SWAMP ? LEAK : 0, margin);
        assert_int_equal(level->leaks, level->level == SWAMP);
        assert_int_equal(level->stands_out, level->level == SWAMP);
    }
    PL_CLEAR(found.levels);
}

static growth_driver driver(tour n)
{
    level_findings found = attribute(n);
    PL_CLEAR(found.levels);
    return found.follows;
}

static void random_order_tells_a_leak_from_sizes(void **state)
{
    assert_swamp_alone((tour){ UNEQUAL_SIZES, .leaks[SWAMP] = LEAK }, 0);
    assert_swamp_alone((tour){ UNEQUAL_SIZES, .leaks[SWAMP] = LEAK, .cycles = 40 }, 0);
    assert_swamp_alone((tour){ UNEQUAL_SIZES, .leaks[SWAMP] = LEAK, .cycles = 100000 }, 1);
    assert_swamp_alone((tour){ UNEQUAL_SIZES, .leaks[SWAMP] = LEAK, .idle_every = 5 }, 0);
    assert_swamp_alone((tour){ UNEQUAL_SIZES, .leaks[SWAMP] = LEAK, .noise = 20000 }, 0.1 * LEAK);
}

static void no_level_stands_out_where_all_lose_alike(void **state)
{
    for (unsigned short seed = 0; seed < 50; seed++) {
        level_findings found =
            attribute((tour){ UNEQUAL_SIZES, .leaks = { LEAK, LEAK, LEAK, 0.95 * LEAK },
                              .leak_spread = 1, .seed = seed, .with_births = seed % 2 });
        assert_true(found.levels.items->leaks);
        PL_EACH (level, found.levels)
            assert_false(level->stands_out);
        PL_CLEAR(found.levels);
    }
}

static void a_cache_that_filled_early_is_not_charged(void **state)
{
    assert_swamp_alone((tour){ UNEQUAL_SIZES, .leaks[SWAMP] = LEAK, .cache_per_cycle = 2e5 }, 0);
}

static void fixed_order_works_for_equal_sizes_and_says_so(void **state)
{
    tour n = { .fixed_order = true, .leaks[SWAMP] = LEAK };
    assert_swamp_alone(n, 0);
    level_findings found = attribute(n);
    assert_contains(found.caveat, "equal size");
    PL_CLEAR(found.levels);
}

static void fixed_order_with_unequal_sizes_needs_births(void **state)
{
    tour n = { UNEQUAL_SIZES, .fixed_order = true, .leaks[SWAMP] = LEAK, .cycles = 243 };
    level_findings found = attribute(n);
    assert_contains(found.caveat, "cannot be told");
    PL_EACH (level, found.levels) {
        assert_true(isnan(level->bytes_per_cycle) && !level->leaks && level->low == 0);
        assert_near(level->high, LEAK, 0.02 * LEAK);
    }
    PL_CLEAR(found.levels);
    n.with_births = true;
    assert_swamp_alone(n, 0);
}

static void assert_nobody_blamed(tour n, const char *caveat)
{
    level_findings found = attribute(n);
    assert_contains(found.caveat, caveat);
    PL_EACH (level, found.levels)
        assert_false(level->leaks);
    PL_CLEAR(found.levels);
}

static void a_filling_cache_blames_nobody_but_births_see_past_it(void **state)
{
    for (int fixed = 0; fixed < 2; fixed++) {
        tour n = { UNEQUAL_SIZES, .fixed_order = fixed, .leaks[SWAMP] = LEAK,
                   .cache_per_cycle = 2e5, .unconfirmed = true };
        assert_nobody_blamed(n, "not a confirmed leak");
        n.with_births = true;
        assert_swamp_alone(n, 0);
    }
}

static void a_high_water_mark_does_not_pass_the_blame_to_the_largest_level(void **state)
{
    tour n = { UNEQUAL_SIZES, .leaks[SWAMP] = LEAK, .high_water = true };
    assert_swamp_alone(n, 1);
    static const int lengths[] = { 40, 100, 300, 1500 };
    int wrong = 0, right = 0;
    for (n.seed = 0; n.seed < 160; n.seed++) {
        n.cycles = lengths[n.seed % PL_COUNT(lengths)];
        n.noise = 4000 * pow(3, n.seed % 5);
        level_findings found = attribute(n);
        PL_EACH (level, found.levels)
            *(level->level == SWAMP ? &right : &wrong) += level->leaks;
        PL_CLEAR(found.levels);
    }

    assert_int_equal(wrong, 0);
    assert_in_range(right, 70, 160);
    assert_nobody_blamed(
        (tour){ UNEQUAL_SIZES, .leaks[SWAMP] = LEAK, .high_water = true, .fixed_order = true },
        "the largest may get the blame");
}

static void births_that_do_not_add_up_are_not_used(void **state)
{
    assert_nobody_blamed((tour){ UNEQUAL_SIZES, .fixed_order = true, .leaks[SWAMP] = LEAK,
                                 .with_births = true, .reborn = 3 },
                         "cannot be told");
}

static void sizes_alone_blame_nobody(void **state)
{
    int blamed = 0;
    for (unsigned short seed = 0; seed < 100; seed++) {
        level_findings found =
            attribute((tour){ UNEQUAL_SIZES, .seed = seed, .fixed_order = seed % 2, .noise = 1e5 });
        PL_EACH (level, found.levels) {
            blamed += level->leaks;
            assert_near(level->bytes_per_cycle, 0, 1e5);
        }
        PL_CLEAR(found.levels);
    }
    assert_int_equal(blamed, 0);
}

static void intervals_hold_the_truth_about_as_often_as_they_claim(void **state)
{
    const tour kinds[] = { { .noise = 5e4 },
                           { .leak_spread = 1 },
                           { .noise = 2e4, .leak_spread = 1 } };
    for (size_t kind = 0; kind < PL_COUNT(kinds); kind++) {
        int covered = 0, wrongly_blamed = 0;
        for (unsigned short seed = 0; seed < 200; seed++) {
            level_findings found = attribute((tour){ UNEQUAL_SIZES, .leaks[SWAMP] = LEAK,
                                                     .seed = seed, .noise = kinds[kind].noise,
                                                     .leak_spread = kinds[kind].leak_spread });
            PL_EACH (level, found.levels) {
                covered += level->level == SWAMP && level->low <= LEAK && LEAK <= level->high;
                wrongly_blamed += level->level != SWAMP && level->leaks;
            }
            PL_CLEAR(found.levels);
        }
        assert_in_range(covered, 180, 199);
        assert_in_range(wrongly_blamed, 0, 1);
    }
}

static void cycles_are_told_from_time(void **state)
{
    const tour designs[] = {
        { UNEQUAL_SIZES, .seconds_spread = 0.8 },
        { UNEQUAL_SIZES, .seconds_spread = 0.8, .fixed_order = true },
        { .seconds_spread = 0.8, .unnamed = true },
        { UNEQUAL_SIZES, .idle_every = 3 },
        { UNEQUAL_SIZES, .idle_every = 2, .fixed_order = true },
        { UNEQUAL_SIZES, .seconds = { 1, 1, 4, 4 } },
    };
    for (size_t i = 0; i < PL_COUNT(designs); i++) {
        tour by_time = designs[i], by_cycles = designs[i];
        by_time.noise = by_cycles.noise = 3000;
        by_time.leak_per_s = LEAK;
        for (size_t level = 0; level < LEVELS; level++)
            by_cycles.leaks[level] = LEAK;
        assert_int_equal(driver(by_time), GROWTH_FOLLOWS_TIME);
        assert_int_equal(driver(by_cycles), GROWTH_FOLLOWS_CYCLES);
    }
}

static void cycles_of_one_length_or_no_growth_leave_that_open(void **state)
{
    assert_int_equal(driver((tour){ .leak_per_s = LEAK, .seconds_spread = 0.02 }),
                     GROWTH_FOLLOWS_UNKNOWN);
    assert_int_equal(driver((tour){ .noise = 1e4, .seconds_spread = 0.8 }), GROWTH_FOLLOWS_UNKNOWN);
}

static void too_few_cycles_give_counts_alone(void **state)
{
    level_findings found = attribute((tour){ .cycles = 8, .fixed_order = true, .leaks[0] = LEAK });
    assert_int_equal(found.levels.count, LEVELS);
    PL_EACH (level, found.levels)
        assert_true(level->cycles == 2 && isnan(level->bytes_per_cycle) && !level->leaks);
    PL_CLEAR(found.levels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_order_tells_a_leak_from_sizes),
        cmocka_unit_test(no_level_stands_out_where_all_lose_alike),
        cmocka_unit_test(a_cache_that_filled_early_is_not_charged),
        cmocka_unit_test(fixed_order_works_for_equal_sizes_and_says_so),
        cmocka_unit_test(fixed_order_with_unequal_sizes_needs_births),
        cmocka_unit_test(a_filling_cache_blames_nobody_but_births_see_past_it),
        cmocka_unit_test(births_that_do_not_add_up_are_not_used),
        cmocka_unit_test(a_high_water_mark_does_not_pass_the_blame_to_the_largest_level),
        cmocka_unit_test(sizes_alone_blame_nobody),
        cmocka_unit_test(intervals_hold_the_truth_about_as_often_as_they_claim),
        cmocka_unit_test(cycles_are_told_from_time),
        cmocka_unit_test(cycles_of_one_length_or_no_growth_leave_that_open),
        cmocka_unit_test(too_few_cycles_give_counts_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
