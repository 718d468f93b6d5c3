#include "tests/unit/import/imported.h"

#define MASSIF(unit) "desc: (none)\ncmd: ./game\ntime_unit: " unit "\n"
#define SNAPSHOT(time, bytes, tree)                                            \
    "#-----------\nsnapshot=1\n#-----------\ntime=" time "\nmem_heap_B=" bytes \
    "\nmem_heap_extra_B=8\nmem_stacks_B=0\nheap_tree=" tree "\n"
#define MAP                                                  \
    "\nMAPPED_LIBRARIES:\n"                                  \
    "55000000-55001000 r--p 00000000 fe:00 1 /bin/my game\n" \
    "55002000-55003000 r-xp 00001000 fe:00 1 /bin/my game\n" \
    "7f000000-7f001000 r-xp 00000000 fe:00 2 /lib/libjemalloc.so.2\n\f"
#define GPERFTOOLS(live, ever)                                                      \
    "heap profile: 1: " live " [9: " ever "] @ heapprofile\n 1: " live " [9: " ever \
    "] @ 0x55002010\n" MAP

static void massif_leaves_become_stacks(void **state)
{
    const char *text = MASSIF("ms") SNAPSHOT("0", "0", "empty") SNAPSHOT(
        "1500", "5000000300",
        "peak") "n2: 5000000300 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n"
                " n3: 5000000200 0x1091: Pool::grow(int (*)()) (pool.cpp:7)\n"
                "  n0: 5000000000 0x1092: load (game.c:8)\n  n0: 150 0x1099: load (game.c:8)\n"
                "  n0: 50 0x4A00: ??? (in /lib/libz.so)\n"
                " n0: 100 in 2 places, all below massif's threshold (1.00%)\n";
    assert_series(text, "heap: 0=0 1.5=5000000300");
    pl_recording r = imported(text, NULL);
    assert_int_equal(r.profile.stacks.count, 2);
    assert_string_equal(frames_of(&r.profile, 0), "Pool::grow(int (*)())<load");
    assert_string_equal(frames_of(&r.profile, 1), "Pool::grow(int (*)())<libz.so+0x4a00");
    assert_int_equal(r.profile.stacks.items->usage.items->bytes, 5000000150);
    assert_true(r.profile.partial && !r.run.step_name);
    pl_recording_clear(&r);
}

static void massif_without_a_clock_says_so(void **state)
{
    const char *text = MASSIF("i") SNAPSHOT("0", "1", "empty") SNAPSHOT("25000000", "2", "empty");
    assert_series(text, "heap: 0=1 25=2");
    assert_noted(text, "per mega-instruction");
}

static void massif_s_teardown_is_left_out(void **state)
{
    assert_series(MASSIF("ms") SNAPSHOT("0", "1", "empty") SNAPSHOT("99000", "100", "empty")
                      SNAPSHOT("99500", "50", "empty") SNAPSHOT("100000", "0", "empty"),
                  "heap: 0=1 99=100");
}

static void broken_massif_files_are_refused(void **state)
{
    assert_refused(MASSIF("ms")
                       SNAPSHOT("0", "9", "detailed") "n2: 9 (heap)\n n0: 1 0x1: f (a.c:1)\n",
                   "cut short");
    assert_refused(MASSIF("ms") SNAPSHOT("0", "many", "empty"), ":8: expected a line of massif's");
    assert_refused(MASSIF("ms"), "found none");
}

static void sampled_stacks_are_scaled_one_by_one(void **state)
{
    /* 4096 / (1 - e^-1) and 2 * 8192 / (1 - e^-2) */
    const char *text = "heap_v2/4096\n  t*: 9: 9 [0: 0]\n"
                       "@ 0x7f000010 0x55002010 0x99\n  t*: 1: 4096 [0: 0]\n  t0: 1: 4096 [0: 0]\n"
                       "@ 0x55002020\n  t*: 2: 16384 [0: 0]\n@ 0x55002030\n  t*: 0: 0 [0: 0]\n" MAP;
    assert_series(text, "heap: 0=25428");
    pl_recording r = imported(text, NULL);
    assert_int_equal(r.profile.stacks.count, 2);
    assert_int_equal(r.profile.stacks.items->usage.items->bytes, 6480);
    assert_string_equal(frames_of(&r.profile, 0), "my game+0x2010<0x99");
    assert_true(r.profile.sampled && !r.series.items->exact);
    pl_recording_clear(&r);
    assert_series("heap profile: 1: 4096 [1: 4096] @ heap/8192\n1: 4096 [1: 4096] @ 0x1\n",
                  "heap: 0=6480");
}

static void exact_dumps_count_live_bytes_and_not_the_one_at_exit(void **state)
{
    const char *text = GPERFTOOLS("10", "100") GPERFTOOLS("20", "200") GPERFTOOLS("30", "300")
        GPERFTOOLS("0", "301");
    assert_series(text, "heap: 0=10 1=20 2=30");
    assert_noted(text, "rates are per dump");
    assert_series(text, "heap: 0=10 60=20 120=30", .interval_s = 60);
    assert_series(GPERFTOOLS("10", "100") GPERFTOOLS("20", "200") GPERFTOOLS("30", "300")
                      GPERFTOOLS("0", "390"),
                  "heap: 0=10 1=20 2=30");
}

static void dumps_that_would_mislead_are_refused(void **state)
{
    assert_refused("heap_v2/1\n@ 0x1\n  t*: 1: 8 [0: 0]\n", "cut short");
    assert_refused("heap_v2/1\n@ 0x1\n  t*: 1: lots\n" MAP, ":3: expected a stack's");
    assert_refused(GPERFTOOLS("20", "200") GPERFTOOLS("10", "100"), "oldest first");
    assert_refused(
        GPERFTOOLS("1", "1") "heap profile: 0: 0 [9: 9] @ heapprofile\nMAPPED_LIBRARIES:\n"
                             "66000000-66001000 r--p 00000000 fe:00 1 /bin/my game\n",
        "different processes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(massif_leaves_become_stacks),
        cmocka_unit_test(massif_without_a_clock_says_so),
        cmocka_unit_test(massif_s_teardown_is_left_out),
        cmocka_unit_test(broken_massif_files_are_refused),
        cmocka_unit_test(sampled_stacks_are_scaled_one_by_one),
        cmocka_unit_test(exact_dumps_count_live_bytes_and_not_the_one_at_exit),
        cmocka_unit_test(dumps_that_would_mislead_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
