/* The rows of the table of tools. Real recordings are in tests/e2e/test_judge_tools.py. */
#include "tests/unit/import/imported.h"

#define BANNER "Linux 6.1.0 (host) \t03/31/26 \t_x86_64_\t(2 CPU)\n\n"
#define COLUMNS "UID PID minflt/s majflt/s VSZ RSS %MEM Command\n"

static void pidstat_crosses_midnight_on_either_clock(void **state)
{
    assert_series(BANNER "23:59:58 " COLUMNS "23:59:59 0 16 1.00 0.00 9 1 0.01 game\n"
                         "00:00:01 0 16 1.00 0.00 9 2 0.01 game\n"
                         "Average: 0 16 1.00 0.00 9 7 0.01 game\n",
                  "RSS: 0=1024 2=2048");
    assert_series(BANNER "11:59:58 PM " COLUMNS "11:59:59 PM 0 16 1,00 0,00 9 1 0,01 game\n"
                         "12:00:01 AM 0 16 1,00 0,00 9 2 0,01 game\n"
                         "Moyenne : 0 16 1,00 0,00 9 7 0,01 game\n",
                  "RSS: 0=1024 2=2048");
    assert_series(BANNER "23时59分58秒 " COLUMNS "23时59分59秒 0 16 1.00 0.00 9 1 0.01 game\n"
                         "00.00.01 0 16 1.00 0.00 9 2 0.01 game\n",
                  "RSS: 0=1024 2=2048");
}

static void pidstat_takes_memory_from_among_other_tables(void **state)
{
    const char *text = BANNER "21:00:00 UID PID %usr %system %guest %wait %CPU CPU Command\n"
                              "21:00:01 0 16 5 5 5 5 5 5 game\n\n"
                              "21:00:00 " COLUMNS "21:00:01 0 16 1 0 8.0M 1,5M 0.1% game --fast\n"
                              "21:00:01 0 17 1 0 4k 2k 0.1% db\n";
    assert_series(text, "RSS (game 16): 0=1572864; RSS (db 17): 0=2048");
    assert_series(text, "VSZ (game 16): 0=8388608; VSZ (db 17): 0=4096", COLUMN("vsz"));
    assert_series(text, "RSS (db 17): 0=2048", COLUMN("db"));
    assert_series(text, "RSS (game 16): 0=1572864", COLUMN("16"));
    assert_refused(text, "--column 'web' matches no readings", COLUMN("web"));
}

static void pidstat_counts_a_process_once_for_all_its_threads(void **state)
{
    assert_series(BANNER
                  "# Time UID TGID TID minflt/s majflt/s VSZ RSS %MEM Command\n"
                  "1774990800 0 16 - 1 0 9 4 0.1 game\n1774990800 0 - 16 1 0 9 4 0.1 |__game\n",
                  "RSS: 0=4096");
}

static void pidstat_names_what_is_wrong(void **state)
{
    assert_refused(BANNER "21:00:00 " COLUMNS "21:00:01 0 16 1 0 9\n", ":4: expected 8 cells");
    assert_refused(BANNER "21:00:00 UID PID %usr %CPU Command\n21:00:01 0 16 1 1 game\n",
                   "with -r");
}

static void mprof_has_the_value_first(void **state)
{
    assert_series(
        "CMDLINE python3 a.py\nMEM 1.0 1774990800.0\nCHLD 0 0.5 1774990800.5\n"
        "FUNC f 1 1774990800 2 1774990801 0\nMEM 2.0 1774990801.0\nMEM 0.0 1774990802.0\n",
        "MEM: 0=1048576 1=2097152; CHLD 0: 0.5=524288");
    assert_refused("MEM 1.0 1774990800.0\nMEM 1.0\n", ":2: expected a time");
}

static void mprof_runs_appended_to_one_file_stay_apart(void **state)
{
    assert_series("CMDLINE a\nMEM 1.0 1774990800\nCMDLINE a\nMEM 1.0 1774990860\n",
                  "MEM, life 1: 0=1048576; MEM, life 2: 60=1048576");
}

#define DOCKER "CONTAINER ID   NAME    CPU %   MEM USAGE / LIMIT   MEM %   NET I/O\n"
#define API(size) "0a1b2c3d4e5f   api     0.4%    " size " / 2GiB    1.1%    9MB / 9MB\n"
#define CACHE "123456789012   cache   0.4%    4KiB / 2GiB    1.1%    9MB / 9MB\n"
#define TWO_CONTAINERS(name) \
    name " (api 0a1b2c3d4e5f): 0=1024 60=2048; " name " (cache 123456789012): 0=4096 60=4096"

static void docker_has_a_series_for_each_container(void **state)
{
    const char *expected = TWO_CONTAINERS("MEM USAGE / LIMIT");
    assert_series(DOCKER API("1KiB") CACHE "\33[2J\33[H" DOCKER API("2KiB") CACHE, expected,
                  .interval_s = 60);
    assert_series("Tue Mar 31 21:00:00 UTC 2026\n" DOCKER API("1KiB") CACHE
                  "Error response from daemon: try again\n21:01:00\n",
                  "MEM USAGE / LIMIT (api 0a1b2c3d4e5f): 0=1024; MEM USAGE / LIMIT (cache "
                  "123456789012): 0=4096");
    assert_series("21:00:00 " DOCKER API("1KiB") CACHE "21:01:00 " DOCKER API("2KiB") CACHE,
                  expected);
    assert_series(API("1KiB") CACHE API("2KiB") CACHE, TWO_CONTAINERS("MEM USAGE"),
                  .interval_s = 60);
    assert_series(DOCKER API("1KiB") CACHE, "MEM USAGE / LIMIT (cache 123456789012): 0=4096",
                  .interval_s = 60, COLUMN("cache"));
    assert_series("db 1KiB / 2GiB\n2048-game 1MB / 2MB 2KiB / 2GiB\n",
                  "MEM USAGE (db): 0=1024; MEM USAGE (2048-game): 0=2048", .interval_s = 60);
    assert_series("Mar 31 21:00:00 " DOCKER "Mar 31 21:00:00 " API("1KiB") CACHE
                  "Mar 31 21:01:00 " DOCKER "Mar 31 21:01:00 " API("2KiB") CACHE,
                  expected);
    assert_series("CONTAINER  MEM USAGE/LIMIT\napi  1.5 MB/2 GB\n", "MEM USAGE/LIMIT: 0=1500000",
                  .interval_s = 60);
    assert_series("NAME  PRIV WORKING SET  NET I/O\napi  2KiB  9MB / 9MB\n",
                  "PRIV WORKING SET (api): 0=2048", .interval_s = 60);
    assert_series("api  0.4%  2MB / 8GB  1.1%  9MB / 9MB\n", "MEM USAGE (api): 0=2000000",
                  .interval_s = 60);
    assert_refused("21:00:00 INFO disk usage: 1MiB / 2GiB\n", "no label is known to be memory");
    assert_refused(DOCKER API("1KiB"), "give --interval");
    assert_refused(DOCKER API("1KiB") "NAME   MEM USAGE / LIMIT\napi    1KiB / 2GiB\n",
                   ":3: the columns change here", .interval_s = 60);
}

static void a_misaligned_docker_table_is_never_read_from_the_wrong_cell(void **state)
{
    assert_series(DOCKER "0a1b2c3d4e5f   api 0.4%   1KiB / 2GiB   1.1%   9MB / 9MB\n"
                         "0a1b2c3d4e5f   api   100.4% 2KiB / 2GiB 1.1%   9MB / 9MB\n",
                  "MEM USAGE / LIMIT (api): 0=1024 60=2048", .interval_s = 60);
    assert_refused(DOCKER "0a1b2c3d4e5f api   0.4%   1KiB / 2GiB   1.1%   9MB / 9MB\n",
                   ":2: expected 6 cells, but found 5", .interval_s = 60);
    assert_refused("CONTAINER ID NAME   CPU %   MEM USAGE / LIMIT   PIDS\n"
                   "0a1b2c3d4e5f   api   0.4%   1KiB / 2GiB\n",
                   "expected an amount of memory", .interval_s = 60);
}

static void a_process_that_goes_is_noted(void **state)
{
    assert_noted("21:00:00\n" DOCKER API("1KiB") CACHE "21:01:00\n" DOCKER API("1KiB") CACHE
                 "21:02:00\n" DOCKER CACHE,
                 "(api 0a1b2c3d4e5f) is gone after 1 min.");
    assert_noted("21:00:00\n" DOCKER CACHE "21:01:00\n" DOCKER CACHE "21:02:00\n" DOCKER,
                 "The process may have gone: the file goes on to 21:02:00");
}

static void docker_and_podman_also_write_json(void **state)
{
    assert_series(
        "21:00:00\n\33[H{\"MemUsage\":\"1KiB / 2GiB\",\"Name\":\"api\",\"NetIO\":\"1MB / 0B\"}\n"
        "21:01:00\n\33[H{\"MemUsage\":\"2KiB / 2GiB\",\"Name\":\"api\",\"NetIO\":\"2MB / 0B\"}\n",
        "MemUsage (api): 0=1024 60=2048");
    assert_series("[\n {\n  \"name\": \"a]\",\n  \"mem_usage\": \"1.5MB / 8GB\"\n },\n"
                  " {\n  \"name\": \"b\",\n  \"mem_usage\": \"-- / --\"\n }\n]\n",
                  "mem_usage (a]): 0=1500000", .interval_s = 60);
}

#define TOP(time)                                                                       \
    "top - " time " up 3 days,  1:00,  1 user\nMiB Mem : 7900.0 total, 1000.0 used\n\n" \
    "  PID USER  PR  NI  VIRT   RES  SHR S  %CPU %MEM    TIME+ COMMAND\n"
#define TOP_ROW(pid, size, name) \
    " " pid " soak  20   0  9.0g " size "  12 S   2.0  2.6  0:00.20 " name "\n"

static void top_is_timed_by_its_first_line(void **state)
{
    assert_series(TOP("23:59:30") TOP_ROW("7", "1000", "my game") TOP_ROW("2", "0", "kthreadd")
                      TOP("00:00:30") TOP_ROW("7", "1,5m", "my game"),
                  "RES (my 7): 0=1024000 60=1572864");
    assert_series("2026/03/31 21:00:00\nPhysMem: 15G used\nPID COMMAND %CPU MEM\n7 game 1.0 2M+\n",
                  "MEM (game): 0=2097152");
    assert_series(TOP("21:00:00") "12 jan 20 0 9 4 1 S 2.0 2.6 0:00.20 game\n2042 mark 20 0 9 8 1 "
                                  "S 2.0 2.6 0:00.20 db\n",
                  "RES (game 12): 0=4096; RES (db 2042): 0=8192");
    assert_series("21:00:00" TOP_ROW("7", "1", "game") "21:01:00" TOP_ROW("7", "2", "game"),
                  "RES (game): 0=1024 60=2048");
}

static void sizes_too_coarse_to_show_growth_are_refused(void **state)
{
    pl_buffer text = { 0 };
    for (int i = 0; i < 30; i++)
        pl_buffer_printf(&text, "top - 21:%02d:00\nPID RES COMMAND\n7 %s game\n8 4 sshd\n", i,
                         i < 19 ? "999000" : "1.2g");
    assert_refused(text.bytes, "but found '1.2g'; record it in a smaller unit");
    assert_noted(text.bytes, "Read 60 rows", COLUMN("sshd"));
    pl_buffer_clear(&text);
    for (int i = 0; i < 20; i++)
        pl_buffer_add_text(&text, "Mem: 31 4 5 0 1 7\n");
    assert_refused(text.bytes, "a size that can show growth", .interval_s = 1,
                   .unit_bytes = PL_GIB);
    pl_buffer_clear(&text);
}

static void sar_s_page_cache_is_not_in_use(void **state)
{
    assert_series(
        BANNER "21:00:00 CPU %user %nice %system\n21:01:00 all 1 1 1\n\n"
               "21:00:00 kbmemfree kbavail kbmemused kbcached\n21:01:00 9 9 1 5\n"
               "21:02:00 9 9 2 6\nAverage: 9 9 7 5\n\n21:00:00 a/s b/s c/s d/s\n21:01:00 5 5 5 5\n",
        "kbmemused: 0=1024 60=2048");
    assert_series(BANNER "21:00:00 kbmemfree kbmemused kbbuffers kbcached\n21:01:00 9 1 1 1\n"
                         "21:02:00 4 6 1 6\n21:03:00 2 8 1 6\n",
                  "used (the fall in kbmemfree + kbbuffers + kbcached): 0=1 60=1 120=2049");
    assert_series(BANNER "21:00:00 kbmemfree kbavail kbmemused %memused kbcached\n"
                         "21:01:00 9 9 1 10,00 1\n21:02:00 4 9 6 60,00 6\n",
                  "used (the fall in kbmemfree + kbcached): 0=1 60=1");
    assert_series(BANNER "21:00:00 kbmemfree kbavail kbmemused\n21:01:00 9 9 2\n"
                         "21:01:30 LINUX RESTART (2 CPU)\n21:02:00 9 9 2\n",
                  "kbmemused, life 1: 0=2048; kbmemused, life 2: 60=2048");
    assert_series(BANNER "21:00:00 CPU %user\n21:01:00 all 1\n\n"
                         "21:00:00 kbmemfree kbavail kbmemused\n21:01:00 9 9 2\n\n"
                         "Average: CPU %user\nAverage: all 1\n\n"
                         "Average: kbmemfree kbavail kbmemused\nAverage: 9 9 2\n",
                  "kbmemused: 0=2048");
    assert_refused(BANNER "21:00:00 CPU %user\n21:01:00 all 1\n", "run sar with -r");
}

#define FREE(total, used)                                    \
    "    total  used  free  shared  buff/cache  available\n" \
    "Mem: " total " " used " 5 5 5 5\nSwap: 100 0 100\n\n"

static void free_s_unit_shows_in_the_size_of_the_machine(void **state)
{
    assert_series(FREE("8000000", "1") FREE("8000000", "2"), "used (Mem): 0=1024 1=2048",
                  .interval_s = 1);
    assert_series(FREE("7900", "1"), "used (Mem): 0=1048576", .interval_s = 1);
    assert_series(FREE("8000000000", "2097152"), "used (Mem): 0=2097152", .interval_s = 1);
    assert_series(FREE("987656192", "94371840"), "used (Mem): 0=94371840", .interval_s = 1);
    assert_series(FREE("7,7Gi", "1,5Mi"), "used (Mem): 0=1572864", .interval_s = 1);
    assert_refused(FREE("500000", "9000"), "give --unit", .interval_s = 1);
    assert_series("Mem: 8000000 7000000 5 5 5 5\n-/+ buffers/cache: 3 9\n", "used: 0=3072",
                  .interval_s = 1);
}

#define VMSTAT "procs ---memory---\n r  b   swpd   free   buff  cache   si\n"

static void vmstat_is_judged_by_what_is_neither_free_nor_cache(void **state)
{
    assert_series(VMSTAT " 1 0 0 900000 4 12 0\n 1 0 0 800000 4 100012 0\n" VMSTAT
                         " 1 0 4 799996 4 100012 0\n",
                  "swpd: 2=4096; used (the fall in free + buff + cache): 0=1 1=1 2=4097",
                  .interval_s = 1);
    assert_refused(VMSTAT " 1 0 0 900000 4 90000 0\n 1 0 0 900000 4 90000 0\n", "never changes",
                   .interval_s = 1);
    assert_refused(" r  b swpd free inact active\n 1 0 0 900000 5 10\n", "without -a",
                   .interval_s = 1);
    assert_refused(VMSTAT " 1 0 0 120000 460 90000 0\n 1 0 0 119999 460 90000 0\n", "give --unit",
                   .interval_s = 1);
    assert_refused("Mem: 1031771 40001 900000 5 91770 990000\n", "give --unit", .interval_s = 1);
    assert_refused(VMSTAT " 1 0 0 900 5 10 0\n", "give --unit", .interval_s = 1);
}

static void a_process_that_a_tool_missed_keeps_its_place_in_time(void **state)
{
    assert_series("a 1m 1Mi\nb 1m 1Mi\na 1m 1Mi\na 1m 1Mi\nb 1m 2Mi\n",
                  "MEMORY (a): 0=1048576 1=1048576 2=1048576; MEMORY (b): 0=1048576 2=2097152",
                  .interval_s = 1);
}

static void jstat_s_young_garbage_is_left_out(void **state)
{
    assert_series(
        "Timestamp EC EU OC OU MU CGC\n10,0 9,0 5,0 9,0 1,0 3,0 -\n70,0 9,0 8,0 9,0 2,0 3,0 -\n",
        "OU: 0=1024 60=2048; MU: 0=3072 60=3072");
    const char *shares = "  S0 S1 E O M\n 0.00 1.00 50.00 12.50 90.00\n";
    assert_refused(shares, "give --column O", .interval_s = 1);
    assert_series(shares, "O: 0=12.5", .interval_s = 1, COLUMN("O"));
}

#define MANGOHUD "os,cpu,ram\nLinux,x,16\nfps,frametime,cpu_load,ram_used,process_rss,elapsed\n"

static void the_machine_s_memory_decides_only_without_the_process_s(void **state)
{
    assert_series(MANGOHUD "60,16,1,2,1,5000000000\n",
                  "(ram_used): 0=2147483648; process_rss: 0=1073741824");
    assert_series(MANGOHUD "60,16,1,2,0,5000000000\n", "ram_used: 0=2147483648");
}

static void unreal_s_frame_times_add_up_to_its_clock(void **state)
{
    const char *text =
        "EVENTS,FrameTime,MemoryFreeMB,PhysicalUsedMB\n,30,9,1\nGC;Load,500,9,2\n,250,9,3,7\n"
        "EVENTS,FrameTime,MemoryFreeMB,PhysicalUsedMB,Late\n[HasHeaderRowAtEnd],1,[platform],"
        "Linux\n";
    assert_series(text, "PhysicalUsedMB: 0=1048576 0.5=2097152 0.75=3145728");
    assert_series(text, "PhysicalUsedMB: 0=1048576 0.5=2097152 0.75=3145728",
                  .time_column = "FrameTime");
    assert_series(text, "PhysicalUsedMB: 0=1048576 1=2097152 2=3145728", .interval_s = 1);
}

static void dotnet_s_counters_of_memory_are_in_millions(void **state)
{
    assert_series("Timestamp,Provider,Counter Name,Counter Type,Mean/Increment\n"
                  "03/31/2026 21:00:00,System.Runtime,IL Bytes Jitted (B),Metric,900000\n"
                  "03/31/2026 21:00:00,System.Runtime,Working Set (MB),Metric,3\n"
                  "03/31/2026 21:00:00,System.Runtime,GC Committed Bytes (MB),Metric,9\n",
                  "Mean/Increment (Working Set (MB)): 0=3000000");
    assert_series(
        "{\"Events\": [{\"timestamp\": \"2026-03-31 21:00:00Z\", \"counterType\": \"Metric\",\n"
        "\"name\": \"GC Heap Size (MB)\", \"value\": 1.125}]}\n",
        "value: 0=1125000");
    /* A night is one long line, which stays open if the collector is killed. */
    pl_buffer night = { 0 };
    pl_buffer_add_text(&night, "{ \"TargetProcess\": \"api\", \"Events\": [");
    for (int i = 0; i < 5000; i++)
        pl_buffer_printf(&night,
                         "{\"timestamp\": %d, \"counterType\": \"Metric\",%1000s\"name\": "
                         "\"Working Set (MB)\", \"value\": 9},",
                         i, "");
    pl_buffer_add_text(&night, "{\"timestamp\": 50");
    assert_noted(night.bytes, "Read 5,000 rows");
    pl_buffer_clear(&night);
}

static void a_jvm_s_log_gives_the_heap_after_each_collection(void **state)
{
    const char *expected = "heap after GC: 0=1024 60=2048";
    assert_series("[0.010s][info][gc] Using G1\n[1,500s][info][gc] GC(0) Pause Young (Normal) "
                  "9K->1K(9M) 4ms\n"
                  "[2,000s][info][gc] GC(1) Pause Remark 8K->8K(9M) 4ms\n"
                  "[2,000s][info][gc,metaspace] GC(1) Metaspace: 5K(9K)->5K(9K)\n"
                  "[61,500s][info][gc] GC(2) Pause Full (System.gc()) 9K->2K(9M) 4ms\n",
                  "heap after GC: 0=1024 60=2048; Metaspace: 0.5=5120");
    assert_series(
        "[2026-03-31T21:00:00.000+0000][info][gc] GC(0) Garbage Collection (Timer) 9K(1%)->1K(1%)\n"
        "[2026-03-31T21:01:00.000+0000][info][gc] GC(1) Concurrent cleanup 9K->2K(9M) 1ms\n",
        expected);
    assert_series(
        "1.000: [GC (Allocation Failure) [PSYoungGen: 9K->7K(9K)] 9K->1K(20K), 0.1 secs]\n"
        "61.000: [Full GC (Ergonomics) [ParOldGen: 8K->7K(9K)] 9K->2K(20K), [Metaspace: "
        "3K->3K(9K)]\n",
        "heap after GC: 0=1024 60=2048; Metaspace: 60=3072");
    assert_series("[0.010s][info][gc] Using G1\n[1.000s][info][gc] GC(0) Pause Young 9K->2K(9M)\n"
                  "[2.000s][info][gc] GC(1) Pause Young 9K->3K(9M)\n"
                  "[0.010s][info][gc] Using G1\n[1.500s][info][gc] GC(0) Pause Young 9K->1K(9M)\n",
                  "heap after GC, life 1: 0=2048 1=3072; heap after GC, life 2: 1=1024");
    assert_refused("[1200000000000ns][info][gc] GC(0) Pause Young 9K->2K(9M)\n", "give --interval");
    assert_series("GC(0) Pause Young 9K->2K(9M) 1ms\n", "heap after GC: 0=2048", .interval_s = 1);
    assert_refused("[0.010s][info][gc] Using G1\n", "until it has collected");

    pl_buffer twice = { 0 }; /* Shenandoah cleans up before it evacuates, and after */
    for (int i = 0; i < 18; i++)
        pl_buffer_printf(&twice, "[%d.%ds][info][gc] GC(%d) Concurrent cleanup 9M->%dM(9M)\n",
                         i / 2, i % 2, i / 2, i % 2 ? 1 : 8);
    assert_noted(twice.bytes, "Read 18 rows");
    pl_buffer_clear(&twice);
}

static void other_tools_are_read_without_a_header(void **state)
{
    assert_series("root 12 0.0 0.1 9999 4 ?  Ssl  Mar30  0:07 game --x\n", "RSS (game): 0=4096",
                  .interval_s = 1);
    assert_series("api-1   12m   2Mi\n", "MEMORY (api-1): 0=2097152", .interval_s = 1);
    assert_series("my game.exe    1234 Console    1    2,048 K\n",
                  "Mem Usage (my game.exe): 0=2097152", .interval_s = 1);
    assert_series("\"game.exe\",\"12\",\"Console\",\"1\",\"2,048 K\"\n",
                  "Mem Usage (game.exe): 0=2097152", .interval_s = 1);
    assert_series("gc 7 @1.5s 0%: 0.1+5.0+0.1 ms clock, 9->9->2 MB, 9 MB goal\n",
                  "heap after GC: 0=2097152");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pidstat_crosses_midnight_on_either_clock),
        cmocka_unit_test(pidstat_takes_memory_from_among_other_tables),
        cmocka_unit_test(pidstat_counts_a_process_once_for_all_its_threads),
        cmocka_unit_test(pidstat_names_what_is_wrong),
        cmocka_unit_test(mprof_has_the_value_first),
        cmocka_unit_test(mprof_runs_appended_to_one_file_stay_apart),
        cmocka_unit_test(docker_has_a_series_for_each_container),
        cmocka_unit_test(a_misaligned_docker_table_is_never_read_from_the_wrong_cell),
        cmocka_unit_test(a_process_that_goes_is_noted),
        cmocka_unit_test(docker_and_podman_also_write_json),
        cmocka_unit_test(top_is_timed_by_its_first_line),
        cmocka_unit_test(sizes_too_coarse_to_show_growth_are_refused),
        cmocka_unit_test(sar_s_page_cache_is_not_in_use),
        cmocka_unit_test(free_s_unit_shows_in_the_size_of_the_machine),
        cmocka_unit_test(vmstat_is_judged_by_what_is_neither_free_nor_cache),
        cmocka_unit_test(a_process_that_a_tool_missed_keeps_its_place_in_time),
        cmocka_unit_test(jstat_s_young_garbage_is_left_out),
        cmocka_unit_test(the_machine_s_memory_decides_only_without_the_process_s),
        cmocka_unit_test(unreal_s_frame_times_add_up_to_its_clock),
        cmocka_unit_test(dotnet_s_counters_of_memory_are_in_millions),
        cmocka_unit_test(a_jvm_s_log_gives_the_heap_after_each_collection),
        cmocka_unit_test(other_tools_are_read_without_a_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
