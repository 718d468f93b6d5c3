#include "tests/unit/unit.h"

#include <string.h>

#include "report/stacks/suppressions.h"
#include "report/text/suppression_lines.h"
#include "store/model/frames.h"
#include "tests/unit/report/simulated_stacks.h"

enum { CYCLES = 300, SNAPSHOTS = 100 };

static const char *headline(const suspect *s)
{
    return s->frames.items[s->headline_frame].source.function;
}

static size_t count_leaks(const suspect_list *suspects)
{
    size_t count = 0;
    PL_EACH (s, *suspects)
        count += s->trend.verdict == PL_LEAK;
    return count;
}

static void end(simulation *sim, suspect_list *suspects)
{
    suspects_clear(suspects);
    sim_end(sim);
}

static void add_innocents(simulation *sim, int count)
{
    for (int i = 0; i < count; i++) {
        char *path = pl_format("%s_%d system_%d main", sim_names[i % SIM_FIRST_LEAK], i, i % 7);
        sim_add(sim, i % SIM_FIRST_LEAK, path);
        free(path);
    }
}

static void finds_each_kind_of_leak_among_innocents(void **state)
{
    enum { RUNS = 10 };
    int false_alarms = 0;
    for (sim_kind kind = (sim_kind)SIM_FIRST_LEAK; kind < SIM_KINDS; kind++) {
        int found = 0;
        for (unsigned run = 0; run < RUNS; run++) {
            simulation sim = sim_begin(CYCLES, SNAPSHOTS, 7000 + kind * RUNS + run);
            sim_add(&sim, kind, "culprit main");
            add_innocents(&sim, 48);
            suspect_list suspects = sim_suspects(&sim);
            PL_EACH (s, suspects)
                *(strcmp(headline(s), "culprit") ? &false_alarms : &found) += s->confirmed;
            end(&sim, &suspects);
        }
        if (found < RUNS - 3)
            fail_msg("%s was found in %d of %d runs", sim_names[kind], found, RUNS);
    }
    assert_in_range(false_alarms, 0, 2);
}

static void thousands_of_innocents_raise_no_alarm(void **state)
{
    simulation sim = sim_begin(CYCLES, SNAPSHOTS, 8000);
    add_innocents(&sim, 3000);
    suspect_list suspects = sim_suspects(&sim);
    assert_int_equal(count_leaks(&suspects), 0);
    assert_in_range(suspects.count, 1, 20);
    end(&sim, &suspects);
}

static void add_leak_from(simulation *sim, int first, int step, const char *path)
{
    int cycles[CYCLES];
    size_t count = 0;
    for (int cycle = first; cycle <= CYCLES; cycle += step)
        cycles[count++] = cycle;
    sim_add_leaks_at(sim, cycles, count, path);
}

static void quotes_the_rate_since_the_onset(void **state)
{
    for (int onset = 1; onset <= 200; onset += 33) {
        simulation sim = sim_begin(CYCLES, SNAPSHOTS, 1);
        add_leak_from(&sim, onset, 1, "culprit main");
        suspect_list suspects = sim_suspects(&sim);
        const suspect *s = suspects.items;
        assert_true(s->confirmed);
        assert_near(s->trend.rate_per_cycle, SIM_BLOCK_BYTES, 0.05 * SIM_BLOCK_BYTES);
        assert_near(s->trend.rate_per_hour, 3600 * s->trend.rate_per_cycle, 1);
        assert_near(s->trend.onset_s, onset, 35);
        assert_int_equal(s->blocks, CYCLES - onset + 1);
        int64_t born = 0;
        PL_EACH (bar, s->by_birth)
            born += bar->blocks;
        assert_int_equal(born, s->blocks);
        end(&sim, &suspects);
    }
}

static void a_few_uneven_samples_are_not_cleared_by_the_floor(void **state)
{
    static const int cycles[] = { 20, 41, 50, 77, 84, 118, 131, 139, 170, 201, 214, 249, 275 };
    simulation sim = sim_begin(CYCLES, SNAPSHOTS, 1);
    sim.recording.profile.sampled = true;
    sim_add_leaks_at(&sim, cycles, PL_COUNT(cycles), "culprit main");
    suspect_list suspects = sim_suspects(&sim);
    assert_int_not_equal(suspects.items->trend.verdict, PL_BOUNDED);
    assert_false(suspects.items->confirmed);
    end(&sim, &suspects);
}

static void a_cache_that_is_full_late_is_no_leak(void **state)
{
    int cycles[CYCLES];
    for (int i = 0; i < CYCLES; i++)
        cycles[i] = i + 1;
    for (size_t full = 30; full <= 280; full += 25) {
        simulation sim = sim_begin(CYCLES, SNAPSHOTS, 1);
        sim_add_leaks_at(&sim, cycles, full, "cache main");
        suspect_list suspects = sim_suspects(&sim);
        assert_int_equal(suspects.count, 1);
        assert_int_not_equal(suspects.items->trend.verdict, PL_LEAK);
        if (full <= 230) {
            assert_int_equal(suspects.items->trend.verdict, PL_BOUNDED);
            assert_near(suspects.items->trend.ceiling, full * SIM_BLOCK_BYTES, 0);
        }
        end(&sim, &suspects);
    }
}

static void add_scattered_leak(simulation *sim, const char *path_format)
{
    for (int cycle = 1; cycle <= CYCLES; cycle++) {
        char *path = pl_format(path_format, cycle);
        sim_add_leaks_at(sim, &cycle, 1, path);
        free(path);
    }
}

static void rolls_up_one_function_with_many_callers(void **state)
{
    simulation sim = sim_begin(CYCLES, SNAPSHOTS, 1);
    add_scattered_leak(&sim, "xmalloc intern lookup rule_%d main");
    suspect_list suspects = sim_suspects(&sim);
    assert_int_equal(suspects.count, 1);
    assert_true(suspects.items->confirmed);
    assert_string_equal(headline(suspects.items), "intern");
    assert_int_equal(suspects.items->frames.count, 3);
    assert_int_equal(suspects.items->stacks.count,
                     CYCLES - 3); /* the rest came before any snapshot */
    end(&sim, &suspects);
}

static void rolls_up_many_functions_beneath_one_caller(void **state)
{
    simulation sim = sim_begin(CYCLES, SNAPSHOTS, 1);
    add_scattered_leak(&sim, "decode_%d dispatch main");
    sim_add(&sim, SIM_FIFO_CACHE, "cache main");
    suspect_list suspects = sim_suspects(&sim);
    assert_int_equal(count_leaks(&suspects), 1);
    assert_string_equal(headline(suspects.items), "dispatch");
    end(&sim, &suspects);
}

static void a_cache_filled_along_many_paths_is_one_bounded_suspect(void **state)
{
    simulation sim = sim_begin(CYCLES, SNAPSHOTS, 1);
    for (int i = 0; i < 100; i++) {
        char *path = pl_format("remember rule_%d main", i);
        sim_add_leaks_at(&sim, (int[]){ 10 + i, 20 + i }, 2, path);
        free(path);
    }
    suspect_list suspects = sim_suspects(&sim);
    assert_int_equal(suspects.count, 1);
    assert_int_equal(suspects.items->trend.verdict, PL_BOUNDED);
    assert_int_equal(suspects.items->blocks, 200);
    end(&sim, &suspects);
}

static void garbage_is_no_leak_until_its_heap_has_doubled(void **state)
{
    static const int at_start[2 * CYCLES];
    for (size_t held = 100; held <= PL_COUNT(at_start); held += 500) {
        simulation sim = sim_begin(CYCLES, SNAPSHOTS, 1);
        sim_add_leaks_at(&sim, at_start, held, "luaM_realloc_ load main");
        add_leak_from(&sim, 1, 1, "luaM_realloc_ luaH_new main");
        suspect_list suspects = sim_suspects(&sim);
        assert_int_equal(suspects.items->trend.rule == RULE_UNCOLLECTED, held > CYCLES);
        assert_int_equal(suspects.items->trend.verdict, held > CYCLES ? PL_UNDECIDED : PL_LEAK);
        end(&sim, &suspects);
    }
}

static void keeps_two_leaks_behind_one_wrapper_apart(void **state)
{
    simulation sim = sim_begin(CYCLES, SNAPSHOTS, 1);
    add_leak_from(&sim, 1, 2, "grab slow main");
    add_leak_from(&sim, 1, 1, "grab fast main");
    sim_add_leaks_at(&sim, &(int){ 10 }, 1, "grab draw main");
    sim_add_leaks_at(&sim, &(int){ 10 }, 1, "grab mix main");
    sim_add_leaks_at(&sim, &(int){ 10 }, 1, "grab think main");
    suspect_list suspects = sim_suspects(&sim);
    assert_int_equal(count_leaks(&suspects), 2);
    assert_string_equal(headline(&suspects.items[0]), "fast");
    assert_string_equal(headline(&suspects.items[1]), "slow");
    assert_string_not_equal(suspects.items[0].id, suspects.items[1].id);
    end(&sim, &suspects);
}

static void knows_wrappers_by_name(void **state)
{
    static const char *const wrappers[] = {
        "xmalloc",
        "Z_Malloc",
        "g_malloc0",
        "av_mallocz",
        "ztrymalloc_usable",
        "ngx_palloc",
        "xstrdup",
        "GetMemory",
        "alloc_wrapper",
        "sqlite3MemMalloc",
        "operator new(unsigned long)",
        "unsigned char* MallocT<unsigned char>(unsigned long)",
        "std::vector<int, std::allocator<int> >::reserve(unsigned long)",
        "Pool::Allocate(unsigned long)",
        "void std::vector<Decal*>::_M_realloc_insert<Decal* const&>(Decal* const&)",
        "<alloc::raw_vec::RawVec<u64>>::grow_one",
        "<u8 as alloc::vec::spec_from_elem::SpecFromElem>::from_elem",
        "<hashbrown::raw::RawTable<(u64, Actor)>>::reserve_rehash",
        "MemoryContextAllocZero",
        "sqlite3DbMallocRawNN",
        "dictAddRaw",
        "g_list_append",
        "ngx_array_push",
        "TArray<Decal*>::ResizeGrow(int)",
        "ActorFactory::create(int)",
        "Factory::add<Decal>(char const*)::{lambda()#1}::operator()() const",
    };
    static const char *const others[] = {
        "plant_tree",
        "alloc_session",
        "grow_by_realloc",
        "leaky_alloc",
        "main",
        "allocate_buffer",
        "Cache::insert(std::allocator<int>&)",
        "(anonymous namespace)::load(int)",
        "leak_mmap",
        "<game::World as core::clone::Clone>::clone",
        "std::shared_ptr<Node> make_node<int>(int)",
        "grow_buffer",
        "add_node",
        "list_players",
        "Factory::remember_order(int)",
        "Level::load()::{lambda()#1}::operator()() const",
    };
    for (size_t i = 0; i < PL_COUNT(wrappers); i++)
        if (!suspect_frame_is_plumbing(&(pl_shown_frame){ .source.function = (char *)wrappers[i] }))
            fail_msg("%s is a wrapper", wrappers[i]);
    for (size_t i = 0; i < PL_COUNT(others); i++)
        if (suspect_frame_is_plumbing(&(pl_shown_frame){ .source.function = (char *)others[i] }))
            fail_msg("%s is no wrapper", others[i]);
}

static void a_stall_of_the_machine_changes_no_verdict(void **state)
{
    simulation sim = sim_begin(CYCLES, SNAPSHOTS, 1);
    add_leak_from(&sim, 1, 1, "culprit main");
    const double at_s = 289.5, stall_s = 5000;
    PL_EACH (cycle, sim.recording.cycles) {
        cycle->start_s += cycle->start_s > at_s ? stall_s : 0;
        cycle->end_s += cycle->end_s > at_s ? stall_s : 0;
    }
    PL_EACH (snapshot, sim.recording.profile.snapshots)
        snapshot->time_s += snapshot->time_s > at_s ? stall_s : 0;
    PL_EACH (epoch, sim.recording.profile.epochs) {
        epoch->from_s += epoch->from_s > at_s ? stall_s : 0;
        epoch->to_s += epoch->to_s > at_s ? stall_s : 0;
    }
    suspect_list suspects = sim_suspects(&sim);
    assert_true(suspects.items->confirmed);
    assert_near(suspects.items->trend.rate_per_cycle, SIM_BLOCK_BYTES, 1);
    end(&sim, &suspects);
}

static void memory_freed_at_exit_still_leaks(void **state)
{
    simulation sim = sim_begin(CYCLES, SNAPSHOTS, 1);
    sim_add(&sim, SIM_BUFFER, "culprit main");
    PL_LAST(sim.recording.profile.stacks.items->usage) = (pl_usage){ .snapshot = SNAPSHOTS - 1 };
    suspect_list suspects = sim_suspects(&sim);
    assert_true(suspects.items->confirmed);
    assert_int_equal(suspects.items->bytes, (CYCLES - 3) * SIM_BLOCK_BYTES);
    end(&sim, &suspects);
}

static void criteria_excuse_a_leak(void **state)
{
    simulation sim = sim_begin(CYCLES, SNAPSHOTS, 1);
    add_leak_from(&sim, 1, 1, "fast main");
    add_leak_from(&sim, 1, 2, "slow main");
    pl_criteria *criteria = &sim.recording.criteria;
    suspect_list suspects = sim_suspects(&sim);
    criteria->suppressions = suppression_lines(suspects.items, &suspects);
    suspects_clear(&suspects);

    suspects = sim_suspects(&sim);
    assert_string_equal(headline(suspects.items), "slow");
    assert_true(!suspects.items[0].suppressed && suspects.items[1].suppressed);
    suspects_clear(&suspects);

    criteria->tolerate = (pl_rate){ 40, true };
    suspects = sim_suspects(&sim);
    PL_EACH (s, suspects)
        assert_int_equal(s->tolerated, !strcmp(headline(s), "slow"));
    suspects_clear(&suspects);

    pl_bound_set(&criteria->ceilings, "heap/malloc", PL_MIB);
    suspects = sim_suspects(&sim);
    assert_int_equal(count_leaks(&suspects), 0);
    end(&sim, &suspects);
}

static void a_window_forgets_a_leak_before_it(void **state)
{
    int cycles[CYCLES / 2];
    for (int i = 0; i < CYCLES / 2; i++)
        cycles[i] = i + 1;
    simulation sim = sim_begin(CYCLES, SNAPSHOTS, 1);
    sim_add_leaks_at(&sim, cycles, PL_COUNT(cycles), "early main");
    add_leak_from(&sim, 170, 1, "late main");
    sim.recording.criteria.window_s = 120;
    suspect_list suspects = sim_suspects(&sim);
    assert_int_equal(suspects.count, 1);
    assert_true(suspects.items->confirmed);
    assert_string_equal(headline(suspects.items), "late");
    end(&sim, &suspects);
}

static void too_few_snapshots_only_rank(void **state)
{
    for (int snapshots = 1; snapshots <= 3; snapshots++) {
        simulation sim = sim_begin(CYCLES, snapshots, 1);
        add_leak_from(&sim, 1, 2, "slow main");
        add_leak_from(&sim, 1, 1, "fast main");
        suspect_list suspects = sim_suspects(&sim);
        assert_int_equal(suspects.count, 2);
        assert_string_equal(headline(suspects.items), "fast");
        PL_EACH (s, suspects)
            assert_int_equal(s->trend.verdict, PL_UNDECIDED);
        end(&sim, &suspects);
    }
}

static void a_live_run_of_ten_cycles_confirms_nothing(void **state)
{
    simulation sim = sim_begin(CYCLES, 10, 1);
    add_leak_from(&sim, 1, 1, "culprit main");
    sim.recording.run.kind = PL_KIND_RUN;
    suspect_list suspects = sim_suspects(&sim);
    assert_int_equal(suspects.items->trend.verdict, PL_UNDECIDED);
    end(&sim, &suspects);
}

static bool suppresses(const char *text)
{
    simulation sim = sim_begin(CYCLES, 2, 1);
    sim_add(&sim, SIM_STEADY, "ui::Menu::open(int)");
    suppression_patterns patterns = suppressions_parse(text);
    const pl_profile *profile = &sim.recording.profile;
    bool found = suppressions_match(&patterns.leaks, profile, profile->locations.items);
    suppressions_clear(&patterns);
    sim_end(&sim);
    return found;
}

static void suppressions_follow_leak_sanitizer(void **state)
{
    static const char *const matching[] = {
        "leak:Menu::open",
        "leak:^ui::",
        "leak:(int)$",
        "leak:^ui*open*)$",
        "leak:*",
        "leak:world.c",
        "leak:^libworld.so$",
        "leak:/opt/game/",
        "leak:libworld.so+0x10",
        "# known\r\n\r\n  leak: Menu \r\n",
    };
    static const char *const others[] = {
        "leak:menu", "leak:^Menu", "leak:open$", "leak:open*Menu", "#leak:Menu", "leak:^ui$", "",
    };
    pl_error err;
    for (size_t i = 0; i < PL_COUNT(matching); i++)
        if (!suppressions_check(matching[i], &err) || !suppresses(matching[i]))
            fail_msg("%s should match", matching[i]);
    for (size_t i = 0; i < PL_COUNT(others); i++)
        if (!suppressions_check(others[i], &err) || suppresses(others[i]))
            fail_msg("%s should not match", others[i]);
    assert_false(suppressions_check("leak:a\nrace:b\n", &err));
    assert_contains(err.message, "line 2: expected leak:PATTERN");
    assert_false(suppressions_check("leak: \n", &err));
}

static void a_structure_that_is_caught_while_it_is_rebuilt_has_still_grown(void **state)
{
    curve_point bytes[SNAPSHOTS], blocks[SNAPSHOTS];
    for (int i = 0; i < SNAPSHOTS; i++) {
        blocks[i] = (curve_point){ i / (SNAPSHOTS - 1.0), i % 32 == 31 ? 0 : 1000 * i, i };
        bytes[i] = (curve_point){ blocks[i].x, SIM_BLOCK_BYTES * blocks[i].y, i };
    }
    stack_history h = { { bytes, SNAPSHOTS }, .blocks = { blocks, SNAPSHOTS } };
    assert_true(screening_of(&h, PL_MIB).grown_bytes > 4 * PL_MIB);
}

static void a_scripts_function_is_one_suspect_though_a_path_looks_like_a_move(void **state)
{
    simulation sim = sim_begin(CYCLES, SNAPSHOTS, 1);
    add_leak_from(&sim, 1, CYCLES, "encode worker");
    add_leak_from(&sim, 30, 1, "audit load_names");
    add_leak_from(&sim, 1, 1, "audit load_level");
    pl_stack *stacks = sim.recording.profile.stacks.items;
    /* The first lets go just as the second appears. */
    PL_PUSH(stacks[0].usage, (pl_usage){ .snapshot = stacks[1].usage.items->snapshot });
    PL_EACH (stack, sim.recording.profile.stacks)
        memcpy(stack->heap, "lua", sizeof "lua");
    suspect_list suspects = sim_suspects(&sim);
    assert_int_equal(suspects.count, 1);
    assert_string_equal(headline(suspects.items), "audit");
    end(&sim, &suspects);
}

/* By luck, the samples came four times as fast in the first third as later. */
static void a_sampled_stack_that_holds_most_of_a_leak_takes_its_heaps_rate(void **state)
{
    enum { RATE = 80 };
    simulation sim = sim_begin(CYCLES, SNAPSHOTS, 1);
    int cycles[CYCLES];
    for (int i = 0; i < CYCLES; i++)
        cycles[i] = i < 200 ? i / 2 : 2 * i - 300;
    sim_add_leaks_at(&sim, cycles, CYCLES, "remember main");
    pl_replace(&sim.recording.profile.stacks.items->heap, "jvm");
    sim.recording.criteria.min_growth_bytes = 0;
    pl_series live = { pl_strdup("heap/jvm"), .decides = true, .exact = true };
    for (int cycle = 1; cycle <= CYCLES; cycle++)
        PL_PUSH(live.readings, (pl_reading){ cycle, RATE * cycle, cycle, true });
    PL_PUSH(sim.recording.series, live);
    suspect_list suspects = sim_suspects(&sim);
    assert_near(suspects.items->trend.rate_per_cycle, RATE, 1);
    end(&sim, &suspects);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_each_kind_of_leak_among_innocents),
        cmocka_unit_test(thousands_of_innocents_raise_no_alarm),
        cmocka_unit_test(quotes_the_rate_since_the_onset),
        cmocka_unit_test(a_few_uneven_samples_are_not_cleared_by_the_floor),
        cmocka_unit_test(a_cache_that_is_full_late_is_no_leak),
        cmocka_unit_test(rolls_up_one_function_with_many_callers),
        cmocka_unit_test(rolls_up_many_functions_beneath_one_caller),
        cmocka_unit_test(a_cache_filled_along_many_paths_is_one_bounded_suspect),
        cmocka_unit_test(garbage_is_no_leak_until_its_heap_has_doubled),
        cmocka_unit_test(keeps_two_leaks_behind_one_wrapper_apart),
        cmocka_unit_test(knows_wrappers_by_name),
        cmocka_unit_test(a_stall_of_the_machine_changes_no_verdict),
        cmocka_unit_test(memory_freed_at_exit_still_leaks),
        cmocka_unit_test(criteria_excuse_a_leak),
        cmocka_unit_test(a_window_forgets_a_leak_before_it),
        cmocka_unit_test(too_few_snapshots_only_rank),
        cmocka_unit_test(a_live_run_of_ten_cycles_confirms_nothing),
        cmocka_unit_test(suppressions_follow_leak_sanitizer),
        cmocka_unit_test(a_structure_that_is_caught_while_it_is_rebuilt_has_still_grown),
        cmocka_unit_test(a_scripts_function_is_one_suspect_though_a_path_looks_like_a_move),
        cmocka_unit_test(a_sampled_stack_that_holds_most_of_a_leak_takes_its_heaps_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
