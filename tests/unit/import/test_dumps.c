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

static void heaptrack_s_export_has_its_header_last_and_empty_trees(void **state)
{
    const char *text = SNAPSHOT("0.5", "1", "detailed") "n3: 1 (heap)\n" SNAPSHOT(
        "1e+03", "2", "detailed") "n1: 2 (heap)\n n0: 0 in 2 places, all below massif's threshold "
                                  "(1)\n" MASSIF("s");
    assert_series(text, "heap: 0.5=1 1000=2");
    pl_recording r = imported(text, NULL);
    assert_int_equal(r.profile.snapshots.count, 0);
    pl_recording_clear(&r);
    assert_refused("v 10400 3\nX ./game\n", "heaptrack_print -f ");
}

#define GO(live, ever)                                                            \
    "heap profile: 1: " live " [9: " ever "] @ heap/2\n1: " live " [9: " ever     \
    "] @ 0x11 0x21 0x31\n"                                                        \
    "#\t0x10\truntime.malg+0x4\t/go/proc.go:4\n#\t0x20\tmain.load+0x40\t\tC:/my " \
    "game/level.go:12\n\n"                                                        \
    "0: 0 [1: 8] @ 0x41\n#\t0x40\tmain.other+0x1\ta.go:1\n\n# runtime.MemStats\n# Alloc = 5\n\f"

static void go_s_text_profiles_name_their_frames_and_are_all_kept(void **state)
{
    const char *text = GO("10", "100") GO("20", "200") GO("30", "300") GO("40", "301");
    assert_series(text, "heap: 0=10 1=20 2=30 3=40");
    pl_recording r = imported(text, NULL);
    assert_string_equal(frames_of(&r.profile, 0), "main.load");
    pl_recording_clear(&r);
}

/* A profile taken `time` times 2^28 ns after 1970, of one sample whose values are packed. */
#define PPROF(type, time, bytes)                                                \
    "\x0a\x02\x08\x01\x0a\x02\x08\x02"                                          \
    "\x12\x06\x08\x01\x12\x02\x03" bytes                                        \
    "\x22\x0e\x08\x01\x22\x04\x08\x01\x10\x07\x22\x04\x08\x02\x10\x09"          \
    "\x2a\x04\x08\x01\x10\x03\x2a\x04\x08\x02\x10\x04\x48\x80\x80\x80\x80" time \
    "\x32\x00\x32\x0dinuse_objects\x32\x0b" type "\x32\x05inner\x32\x05outer"
#define IMPORT(literal, r, err) \
    import_bytes(&(import_options){ 0 }, literal, sizeof(literal) - 1, r, err)

static void pprof_profiles_are_ordered_by_their_own_times(void **state)
{
    pl_recording r = { 0 };
    pl_error err;
    assert_true(IMPORT(
        PPROF("inuse_space", "\x05", "\x20") "\f" PPROF("inuse_space", "\x01", "\x10"), &r, &err));
    const pl_reading *readings = r.series.items->readings.items;
    assert_true(readings[0].value == 16 && readings[1].value == 32);
    assert_near(readings[1].time_s, 4 * (1 << 28) / 1e9, 1e-6);
    assert_string_equal(frames_of(&r.profile, 0), "inner<outer");
    assert_int_equal(r.profile.stacks.items->usage.items->blocks, 3);
    pl_recording_clear(&r);
}

static void other_binary_files_are_refused_for_what_they_are(void **state)
{
    pl_recording r = { 0 };
    pl_error err;
    assert_false(IMPORT(PPROF("alloc_space", "\x01", "\x10"), &r, &err));
    assert_contains(err.message, "not of the memory in use");
    pl_recording_clear(&r);
    assert_false(IMPORT(PPROF("inuse_space", "\x01", "\x10") "\x12\x7f", &r, &err));
    assert_contains(err.message, "no whole pprof profile");
    pl_recording_clear(&r);
    assert_refused("\x7f"
                   "ELF\2\1\1\3\xff",
                   "a binary file of an unknown kind");
    assert_refused("\x28\xb5\x2f\xfd\4\1\2\3\xff", "heaptrack_print");
}

static void a_go_dump_that_lacks_stacks_is_cut_short(void **state)
{
    assert_refused("heap profile: 2: 64 [2: 64] @ heap/2\n1: 32 [1: 32] @ 0x10\n", "cut short");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_go_dump_that_lacks_stacks_is_cut_short),
        cmocka_unit_test(massif_leaves_become_stacks),
        cmocka_unit_test(massif_without_a_clock_says_so),
        cmocka_unit_test(massif_s_teardown_is_left_out),
        cmocka_unit_test(broken_massif_files_are_refused),
        cmocka_unit_test(sampled_stacks_are_scaled_one_by_one),
        cmocka_unit_test(exact_dumps_count_live_bytes_and_not_the_one_at_exit),
        cmocka_unit_test(dumps_that_would_mislead_are_refused),
        cmocka_unit_test(heaptrack_s_export_has_its_header_last_and_empty_trees),
        cmocka_unit_test(go_s_text_profiles_name_their_frames_and_are_all_kept),
        cmocka_unit_test(pprof_profiles_are_ordered_by_their_own_times),
        cmocka_unit_test(other_binary_files_are_refused_for_what_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
