#include "tests/unit/import/imported.h"

#define RSS_SERIES "VmRSS: 0=4096 60=8192"

static void the_time_is_on_the_same_line_or_an_earlier_one(void **state)
{
    static const char *const times[][2] = {
        { "Tue Mar 31 23:59:30 UTC 2026", "Wed Apr  1 00:00:30 UTC 2026" },
        { "Tue 31 Mar 2026 11:59:30 PM CEST", "Wed 01 Apr 2026 12:00:30 AM CEST" },
        { "Tue 31 Mar 23:59:30 BST 2026", "Wed  1 Apr 00:00:30 BST 2026" },
        { "Di 31. Mär 23:59:30 CEST 2026", "Mi 1. Apr 00:00:30 CEST 2026" },
        { "Mar 31 23:59:30", "Apr  1 00:00:30" },
        { "=== 2026-03-31T23:59:30+02:00 ===", "=== 2026-04-01T00:00:30+02:00 ===" },
        { "1774990800", "1774990860" },
        { "[   5.250]", "[  65.250]" },
    };
    for (size_t i = 0; i < PL_COUNT(times); i++)
        for (const char *between = " \n"; *between; between++) {
            char *text = pl_format("%s%cVmRSS:\t4 kB\n%s%cVmRSS:\t8 kB\n", times[i][0], *between,
                                   times[i][1], *between);
            assert_series(text, RSS_SERIES);
            free(text);
        }
    assert_series("0 VmRSS: 4 kB\n60 VmRSS: 8 kB\n", RSS_SERIES);
    assert_series("VmRSS: 1 kB\n21:00:00\nVmRSS: 4 kB\n21:01:00\nVmRSS: 8 kB\n21:02:00\n",
                  RSS_SERIES);
    assert_series("VmRSS: 4 kB\nVmRSS: 8 kB\n", RSS_SERIES, .interval_s = 60);
    assert_series("21:00:00 VmRSS: 4 kB\n21:00:05 VmRSS: 8 kB\n", RSS_SERIES, .time_column = "none",
                  .interval_s = 60);
    assert_refused("VmRSS: 4 kB\nVmRSS: 8 kB\n", "give --interval");
}

static void processes_stay_apart(void **state)
{
    assert_series("21:00:00\nName:\tgame\nPid:\t7\nVmPeak:\t9 kB\nVmRSS:\t4 "
                  "kB\nName:\tdb\nPid:\t8\nVmRSS:\t1 kB\n",
                  "VmRSS (game 7): 0=4096; VmRSS (db 8): 0=1024");
    assert_series("21:00:00\n/proc/7/status:VmRSS: 4 kB\n/proc/8/status:VmRSS: 1 kB\n",
                  "VmRSS (7): 0=4096; VmRSS (8): 0=1024");
    assert_series("21:00:00 h a[7]: rss=4kB\n21:00:00 rss=1kB pid=8\n",
                  "rss (7): 0=4096; rss (8): 0=1024");
    assert_series("21:00:00 cache memory: 4 kB\n21:00:00 api memory: 1 kB\n",
                  "cache memory: 0=4096; api memory: 0=1024");

    pl_buffer named = { 0 }, unnamed = { 0 };
    for (int i = 0; i < 9; i++) {
        pl_buffer_printf(&named, "21:0%d:00 [a] VmRSS: 900 kB\n21:0%d:00 [b] VmRSS: %d kB\n", i, i,
                         i + 1);
        pl_buffer_printf(&unnamed, "21:0%d:00\nVmRSS: 900 kB\nVmRSS: %d kB\n", i, i + 1);
    }
    pl_recording r = imported(named.bytes, NULL);
    assert_int_equal(r.series.count, 2);
    assert_string_equal(r.series.items[1].name, "import/VmRSS ([b])");
    assert_refused(unnamed.bytes, "the rows alternate between several processes");
    pl_recording_clear(&r);
    pl_buffer_clear(&named);
    pl_buffer_clear(&unnamed);
}

static void only_labels_of_memory_in_use_are_judged(void **state)
{
    assert_series("21:00:00 heap used: 1 MB, heap max: 9 MB, sent: 7 MB, memory bandwidth: 5 MB/s\n"
                  "21:01:00 loaded 7 MB in 00:00:05\n21:01:00 heap used: 2 MB, heap_gcs=4\n",
                  "heap used: 0=1048576 60=2097152");
    assert_series("21:00:00 Memory: 1 MB used, 7 MB free\n21:01:00 Memory: 7 MB free\n",
                  "Memory used: 0=1048576");
    assert_series("21:00:00 Alloc = 1 MiB\tTotalAlloc = 7 MiB\tSys = 9 MiB\tNumGC = 3\n",
                  "Alloc: 0=1048576");
    assert_series("21:00:00\n{ rss: 94371840, heapTotal: 95371840 }\n21:01:00 rss_mb=91\n",
                  "rss: 0=94371840; rss_mb: 60=95420416");
    assert_series("21:00:00 Memory: 1/64 MB\n21:01:00 Memory: 2MB/64MB\n",
                  "Memory: 0=1048576 60=2097152");
    assert_series("21:00:00 rss=94371840\n21:01:00 rss=94", "rss: 0=94371840");
    assert_series(
        "Log file open, 03/31/26 22:59:58\nLogMemory: Process Physical Memory: 0.50 MB used\n"
        "[2026.03.31-21.00.00:120][  0]LogMemory: Process Physical Memory: 1.00 MB used, 9.00 MB "
        "peak\n"
        "[2026.03.31-21.00.00:120][  0]LogMemory: Physical Memory: 7.00 MB used, 9.00 MB free\n"
        "[2026.03.31-21.00.01:620][  9]LogMemory: Process Physical Memory: 2.00 MB used, 9.00 MB "
        "peak\n",
        "Process Physical Memory: 0=1048576 1.5=2097152");

    const char *unknown = "21:00:00 INFO now textures: 1 MB, sent: 7 MB\n";
    assert_refused(unknown, "pick one with --column. The rows have 'INFO now textures', 'sent'");
    assert_series(unknown, "INFO now textures: 0=1048576", COLUMN("textures"));
}

static void a_constant_that_may_be_a_total_is_not_judged(void **state)
{
    assert_refused("21:00:00 RAM: 16384 MB\n21:01:00 RAM: 16384 MB\n", "The rows have 'RAM'");
    assert_refused("21:00:00 INFO RAM: 9 MB\n21:01:00 INFO RAM: 9 MB\n", "no label is known");
    assert_refused("21:00:00 heap size: 9 MB\n21:01:00 heap size: 9 MB\n", "no label is known");
    assert_refused("t,fps,RAM (MB)\n0,60,16384\n1,59,16384\n", "no column is known");
    assert_series("21:00:00 RAM: 4 kB\n21:01:00 RAM: 8 kB\n", "RAM: 0=4096 60=8192");
    assert_series("21:00:00 RAM: 4 kB\n21:01:00 RAM: 4 kB\n", "RAM: 0=4096 60=4096", COLUMN("RAM"));
    assert_series("21:00:00 RAM: 9 MB, rss: 4 kB\n21:01:00 RAM: 9 MB, rss: 4 kB\n",
                  "rss: 0=4096 60=4096");
}

static void days_that_the_clock_does_not_show_are_refused(void **state)
{
    static const char *const times[][2] = {
        { "Mo 2. Mär 21:00:00 CET 2026", "Di 3. Mär 22:00:00 CET 2026" },
        { "jeu. 30 avril 2026 21:00:00 CEST", "ven. 01 mai 2026 21:00:00 CEST" },
        { "Mar  6 21:00:00", "Mar  9 08:00:00" },
    };
    for (size_t i = 0; i < PL_COUNT(times); i++) {
        char *text = pl_format("%s\nVmRSS: 4 kB\n%s\nVmRSS: 8 kB\n", times[i][0], times[i][1]);
        assert_refused(text, ":4: a day may have passed");
        assert_series(text, RSS_SERIES, .time_column = "none", .interval_s = 60);
        free(text);
    }
}

static void a_line_past_the_limit_is_refused(void **state)
{
    char *text = pl_format("21:00:00 VmRSS: 4 kB\n21:01:00 VmRSS: 8 kB%*s\n", 128 << 10, ".");
    assert_refused(text, ":2: the line is longer than 128 KiB");
    free(text);
}

static void a_pattern_finds_any_other_readings(void **state)
{
    const char *text = "21:00:00 größe a=1k b=4k t=0\nnoise\n21:02:00 größe a=2k b=8k t=60\n";
    assert_series(text, "size: 0=1024 120=2048", .pattern = "a=(\\S+)");
    assert_series(text, "size: 0=1024 60=2048",
                  .pattern = "a=(?P<size>\\d+)(?<unit>k).*t=(?<time>\\d+)");
    assert_series(text, "size (a): 0=1024 120=2048; size (b): 0=4096 120=8192",
                  .pattern = "(?<subject>[ab])=(?<size>\\S+)");
    assert_series(text, "b: 0=4096 120=8192", .pattern = "(?<label>[ab])=(?<size>\\S+)",
                  COLUMN("b"));
    assert_series(text, "size: 0=1024 120=2048", .pattern = "\\S+e a=(?<size>\\S+)|");
    assert_refused(text, "--pattern matches no line", .pattern = "c=(\\S+)");
    assert_refused(text, "--pattern needs a group named size", .pattern = "a=\\S+");
    assert_refused(text, "--pattern: not a regular expression", .pattern = "a=(");
    assert_refused("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa b\n",
                   ":1: the search of this line takes too long", .pattern = "(?<size>(a+)+b)");
}

static void json_objects_are_rows(void **state)
{
    assert_series("{\"time\":1774990800000,\"msg\":\"up\"}\n{\"time\":1774990800000,\"memory\":{"
                  "\"rss_kib\":4,\"heapTotal\":9}}\n"
                  "{\"time\":1774990860000,\"memory\":{\"rss_kib\":8.0}}\n{\"time\":17749",
                  "memory.rss_kib: 0=4096 60=8192");
    assert_refused("{\"t\":0,\"rss_kib\":4}\n{\"t\":1\n{\"t\":2,\"rss_kib\":4}\n",
                   ":3: expected JSON");
    assert_refused("{\"t\":0,\"rss_kib\":4}\n{\"t\":1,rss}\n", ":2: expected JSON");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_time_is_on_the_same_line_or_an_earlier_one),
        cmocka_unit_test(processes_stay_apart),
        cmocka_unit_test(only_labels_of_memory_in_use_are_judged),
        cmocka_unit_test(a_constant_that_may_be_a_total_is_not_judged),
        cmocka_unit_test(days_that_the_clock_does_not_show_are_refused),
        cmocka_unit_test(a_line_past_the_limit_is_refused),
        cmocka_unit_test(a_pattern_finds_any_other_readings),
        cmocka_unit_test(json_objects_are_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
