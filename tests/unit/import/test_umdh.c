#include "tests/unit/import/imported.h"

#define HEADER(time, pid)                                                            \
    "// UMDH: version 10.0: Logtime 2026-03-02 " time " - Machine=M - PID=" pid "\n" \
    "// Loaded modules:\n//     Base Size Module\n"                                  \
    "//        400000    9000 C:\\Program Files\\a b.exe\n"                          \
    "DBGHELP: a - no symbols\n        ABC\n"
#define START(heap)                                                                             \
    "*- - - Start of data for heap @ " heap " - - -\n\n"                                        \
    "REQUESTED bytes + OVERHEAD at ADDRESS by BackTraceID\n     STACK if not already dumped.\n" \
    "*- - - Heap " heap " Hogs - - -\n\n"
#define END(heap) "\n*- - - End of data for heap @ " heap " - - -\n"
#define LOG(time, blocks) HEADER(time, "42") START("A0") blocks END("A0") "\f"
#define BLOCK(size, address, trace) size " bytes + 10 at " address " by BackTrace" trace "\n"

#define COMPARISON                                                             \
    "+     1a0 (    1c0 -     20)      2 allocs\tBackTrace1\n"                 \
    "+       1 (      2 -      1)\tBackTrace1\tallocations\n\n"                \
    "\tntdll!RtlAllocateHeap+00000274\n"                                       \
    "\ta!operator new+1F (c:\\src (x86)\\new.cpp, 41)\n\ta!???+0 : 400010\n\n" \
    "Total increase ==    1a0 requested +     10 overhead =    1b0\n"

static void numbers_are_hexadecimal_and_logs_go_by_their_time(void **state)
{
    assert_series(LOG("15:00", BLOCK("30", "100", "1") BLOCK("1A", "200", "2"))
                      LOG("14:00", BLOCK("30", "100", "1")),
                  "heap A0: 0=48 3600=74");
}

static void each_heap_that_holds_something_is_a_series(void **state)
{
    const char *text = LOG("14:00", BLOCK("1", "100", "1")) HEADER("14:01", "42") START("A0")
        BLOCK("1", "100", "1") END("A0") START("B0") END("B0") START("C0") BLOCK("2", "900", "2")
            END("C0");
    assert_series(text, "heap A0: 0=1 60=1; heap C0: 0=0 60=2");
    pl_recording r = imported(text, NULL);
    assert_string_equal(r.profile.stacks.items[1].heap, "heap C0");
    pl_recording_clear(&r);
}

static void frames_are_module_and_offset_and_aliases_are_not_joined(void **state)
{
    pl_recording r = imported(
        LOG("14:00", BLOCK("1", "100",
                           "1F") "\t401234\n\t77001\n\tAlias\n\t405678\n\n" BLOCK("1", "200", "2"))
            LOG("15:00", BLOCK("1", "100", "1F") "\t401234\n\t77001\n"),
        NULL);
    assert_string_equal(r.profile.stacks.items[0].label, "BackTrace1F");
    assert_string_equal(frames_of(&r.profile, 0), "a b.exe+0x1234<0x77001");
    assert_true(r.profile.stacks.items[0].ambiguous);
    assert_string_equal(frames_of(&r.profile, 1), "");
    pl_recording_clear(&r);
}

static void an_address_with_another_size_or_trace_is_a_new_block(void **state)
{
    const char *text =
        LOG("14:00", BLOCK("8", "100", "1") BLOCK("8", "200", "1") BLOCK("8", "300", "2"))
            LOG("15:00", BLOCK("8", "300", "1") BLOCK("9", "200", "1") BLOCK("8", "100", "1"));
    pl_recording r = imported(text, NULL);
    const pl_stack *stack = r.profile.stacks.items;
    assert_int_equal(stack->cohorts.count, 3);
    assert_memory_equal(&stack->cohorts.items[1], (&(pl_cohort){ 1, 0, 8, 1 }), sizeof(pl_cohort));
    assert_memory_equal(&stack->cohorts.items[2], (&(pl_cohort){ 1, 1, 17, 2 }), sizeof(pl_cohort));
    assert_int_equal(stack->shared_with_last.items[0], 2);
    pl_recording_clear(&r);
    assert_noted(text, "Address reuse: 2 times");
}

static void the_old_syntax_adds_up_a_trace_s_sizes(void **state)
{
    const char *text =
        "UMDH: Logtime 2000-06-28 10:54 - Machine=M - PID=5\n*********** Heap 00270000 Information "
        "***\n"
        "    Flags: 58000062\n*********** Heap 00270000 Hogs ***\n"
        "000001A0 bytes in 0x4 allocations (@ 0x00000068) by: BackTrace00031\n"
        "ntdll!RtlAllocateHeap+0x000000FD\na!operator new+0x0000000E\n\n"
        "00000010 bytes in 0x1 allocations (@ 0x00000010 + 0x00000008) by: BackTrace00031\n"
        "ntdll!RtlAllocateHeap+0x000000FD\n";
    assert_series(text, "heap 270000: 0=432");
    pl_recording r = imported(text, NULL);
    assert_string_equal(frames_of(&r.profile, 0), "RtlAllocateHeap<operator new");
    assert_int_equal(r.profile.stacks.items->usage.items->blocks, 5);
    assert_false(r.profile.snapshots.items->has_census);
    pl_recording_clear(&r);
}

static void a_comparison_names_the_frames(void **state)
{
    pl_recording r =
        imported(COMPARISON "\f" LOG("14:00", BLOCK("1", "100", "1") "\t401234\n"), NULL);
    assert_string_equal(frames_of(&r.profile, 0), "RtlAllocateHeap<operator new<a b.exe+0x10");
    const pl_frame *frame =
        r.profile.locations.items[r.profile.stacks.items->locations.items[1]].frames.items;
    assert_string_equal(frame->file, "c:\\src (x86)\\new.cpp");
    assert_int_equal(frame->line, 41);
    pl_recording_clear(&r);
}

static void a_comparison_alone_is_read_in_the_radix_that_adds_up(void **state)
{
    assert_series(COMPARISON, "changed traces: 0=32 1=448");
    assert_series("+ 92 ( 101 - 9) 2 allocs BackTrace1\n", "changed traces: 0=9 1=101");
    const char *either = "+ 1640 ( 2788 - 1148) 17 allocs BackTrace1\n";
    assert_refused(either, "--radix");
    assert_series(either, "changed traces: 0=1148 1=2788", .radix = 10);
    assert_series(either, "changed traces: 0=4424 1=10120", .radix = 16);
}

static void logs_without_times_count_snapshots(void **state)
{
    const char *text = BLOCK("1", "100", "1") "\f" BLOCK("2", "100", "1");
    assert_noted(text, "rates are per snapshot");
    assert_series(text, "heap: 0=1 600=2", .interval_s = 600);
    assert_series(LOG("14:00", BLOCK("1", "100", "1")) LOG("14:00", BLOCK("2", "100", "1")),
                  "heap A0: 0=1 30=2");
}

static void logs_that_would_mislead_are_refused(void **state)
{
#define GOOD LOG("14:00", BLOCK("1", "100", "1"))
    assert_refused(GOOD HEADER("15:00", "43") BLOCK("1", "100", "1"), "different processes");
    assert_refused(GOOD LOG("15:00", ""), "no blocks");
    assert_refused(GOOD HEADER("15:00", "42"), "cut short");
    assert_refused(GOOD HEADER("15:00", "42") START("A0") BLOCK("1", "100", "1"), "cut short");
    assert_refused(GOOD HEADER("15:00", "42") START("A0") "30 bytes + 10 at 1", "cut short");
    assert_refused(LOG("14:00", BLOCK("1", "100", "1") "30 bytes + 10 at XYZ\n"),
                   ":14: expected '<size>");
    assert_refused(LOG("14:00", BLOCK("1", "100", "1") "noise\n"),
                   ":14: expected a block or a frame");
    assert_refused(LOG("14:00", BLOCK("1", "100", "1") END("A0") HEADER("15:00", "42")),
                   "a second snapshot");
#define TWO_HEAPS(time) LOG(time, END("A0") START("B0") BLOCK("1", "900", "1"))
    assert_refused(TWO_HEAPS("13:00") GOOD TWO_HEAPS("15:00"), "seems cut short: it lacks heap B0");
    assert_refused(GOOD START("B0") BLOCK("1", "900", "1") END("B0"), "no heap in common");
    assert_refused(GOOD GOOD, "leave a copy out");
    assert_refused(TWO_HEAPS("15:00") GOOD START("A0") BLOCK("1", "100", "1") END("A0"),
                   "oldest first");
    assert_refused(GOOD "t,bytes\n0,1\n", "judge them apart");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_hexadecimal_and_logs_go_by_their_time),
        cmocka_unit_test(each_heap_that_holds_something_is_a_series),
        cmocka_unit_test(frames_are_module_and_offset_and_aliases_are_not_joined),
        cmocka_unit_test(an_address_with_another_size_or_trace_is_a_new_block),
        cmocka_unit_test(the_old_syntax_adds_up_a_trace_s_sizes),
        cmocka_unit_test(a_comparison_names_the_frames),
        cmocka_unit_test(a_comparison_alone_is_read_in_the_radix_that_adds_up),
        cmocka_unit_test(logs_without_times_count_snapshots),
        cmocka_unit_test(logs_that_would_mislead_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
