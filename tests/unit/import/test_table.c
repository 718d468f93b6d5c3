#include "tests/unit/import/imported.h"

#define KIB_SERIES "rss_kib: 0=1024000 60=2048000"
#define PERFMON "\"(PDH-CSV 4.0) (Eastern Daylight Time)(240)\""

static void any_separator_gives_the_same(void **state)
{
    assert_series("t,rss_kib\n0,1000\n60,2000\n", KIB_SERIES);
    assert_series("t;rss_kib\r\n0;1000\r\n60;2000", KIB_SERIES);
    assert_series("t\trss_kib\r0\t1000\r60\t2000\r", KIB_SERIES);
    assert_series("\"t\", \"rss_kib\",\n\"0\", \"1000\",\n\"60\", \"2000\",\n,,\n", KIB_SERIES);
    assert_series("sep=;\nt;rss_kib\n0;1000\n60;2000\n", KIB_SERIES);
    assert_series("  t  rss_kib\n  -  -------\n  0     1000\n 60     2000\n", KIB_SERIES);
    assert_series("```\n| t | rss_kib |\n|---|--:|\n| 0 | 1000 |\n| 60 | 2000 |\n```\n",
                  KIB_SERIES);
}

static void what_surrounds_the_table_is_passed_over(void **state)
{
    assert_series("Night 3, take two\n\nt,rss_kib\n0,1000\n\n60,2000\n", KIB_SERIES);
    assert_series("PID,4242\nExported,2026-03-31\nt,rss_kib\n0,1000\n60,2000\n", KIB_SERIES);
    assert_series("#TYPE Object\nt,rss_kib\n0,1000\n# paused\nt,rss_kib\n60,2000\n", KIB_SERIES);
    assert_series("t,rss_kib\n0,1000\n60,2000\nTotal,3000\n", KIB_SERIES);
    assert_series("t,rss_kib\n0,1000\n60,2000\n\nExported by our tool\n", KIB_SERIES);
    assert_series("t,rss\ns,KiB\n0,1000\n60,2000\n", "rss (KiB): 0=1024000 60=2048000");
    assert_series("t,\"rss\n(KiB)\"\n0,1000\n60,2000\n", "rss (KiB): 0=1024000 60=2048000");
    assert_series("t,note,rss_kib\n0,\"two\nlines, here\",1000\n60,,2000\n", KIB_SERIES);
}

static void broken_lines_are_named(void **state)
{
    assert_refused("t,rss_kib\n0,1000\n1,lots\n2,3\n", ":3: expected a number in column 'rss_kib'");
    assert_refused(
        "\"#PDH-CSV 4.0) (Zon\\H\\Process(a)\\Priv,\"8192\"\n\"03/05/2026 00:00:00.4192\"\n"
        "\"03/05/2026 00:00:00.400\",\"8\",\" \"\n\"03/.000\",\"8\",\"-1.\n",
        "no readings", .format = "table");
    assert_refused("t,rss_kib\n0,1000\noops\n2,3\n", ":3: expected a row of readings");
    assert_refused("t,rss_kib\n0,1000\n2,3\nnot,a row\n", ":4: expected a row of readings");
    assert_refused("t,rss_kib\n0,1000\nTotal,1\n2,3\n", ":3: expected a row of readings");
    assert_refused("t,rss_kib\n0,1000\n1,900,5\n2,3\n", ":3: expected 2 cells, but found 3");
    assert_refused("t,cpu,rss_kib\n0,1,1000\n1,9\n2,1,3\n", ":3: expected 3 cells");
    assert_refused("t,rss_kib\n0,1000\n1,\"2000\n2,3\n", ":3: a quotation mark");
    assert_refused("t,rss_kib\n0,1000\n,2000\n2,3\n", ":3: expected a time");
    assert_refused("t,rss_kib\n0,1000\n1,-2000\n", ":3: expected an amount");
    assert_refused("t,rss_kib\n", ":1: no readings");
    assert_refused("Dear diary,\nnothing leaked.\n", "unknown format");
    assert_refused("\n \n", "empty");
}

static void missing_values_are_gaps(void **state)
{
    assert_series("t,rss_kib\n0,1000\n1,\n2,NaN\n3,#N/A\n4,undefined\n5,-\n60,2000\n", KIB_SERIES);
    assert_series("t,rss_kib\n0,1000\n60,2000\n120,20", KIB_SERIES);
}

static void decimal_marks_are_told_from_the_whole_column(void **state)
{
    const char *expected = "kib: 0=1024512 1=1047552";
    assert_series("t;kib\n0;1000,5\n1;1023\n", expected);
    assert_series("t;kib\n0;1.000,5\n1;1.023\n", expected);
    assert_series("t,kib\n0,\"1,000.5\"\n1,\"1,023\"\n", expected);
    assert_series("t;kib\n0;1\u00a0000,5\n1;1\u202f023\n", expected);
    assert_series("t,kib\n0,1.0005E+03\n1,1'023\n", expected);
    assert_series("t  kib\n0,0  1000,5\n1,0  1023,0\n", expected);
    assert_series("t;MiB\n0;999\n1;1.000\n", "MiB: 0=1047527424 1=1048576000");
    assert_series("t,bytes\n0,\"12,34,567\"\n", "bytes: 0=1234567");
    assert_series("t,bytes\n0,\"1,024\"\n1,\"2,048\"\n", "bytes: 0=1024 1=2048");
}

static void a_ambiguous_mark_asks_for_the_option(void **state)
{
    const char *text = "t;MiB\n0;1.250\n1;1.500\n";
    assert_refused(text,
                   ":2: the mark in '1.250' may be for decimals or for thousands; give --decimal");
    assert_series(text, "MiB: 0=1310720 1=1572864", .decimal_mark = '.');
    assert_series(text, "MiB: 0=1310720000 1=1572864000", .decimal_mark = ',');
    assert_refused("t;MiB\n0;1.5\n1;1,5\n", ":3: expected a number with a decimal point");
}

static void units_come_from_header_cells_or_option(void **state)
{
    assert_series("t,Memory (MB)\n0,1\n1,2\n", "Memory (MB): 0=1048576 1=2097152");
    assert_series("t,Memory (MB)\n0,1 MB\n1,2\n", "Memory (MB): 0=1048576 1=2097152");
    assert_series("t,Memory (MB)\n0,1\n1,2\n", "Memory (MB): 0=1000000 1=2000000",
                  .unit_bytes = 1e6);
    assert_series("t,game\n0,999 MB\n1,1.5 GB\n", "game: 0=999000000 1=1500000000");
    assert_series("t,game\n0,1023 KiB\n1,1MiB / 2GiB\n", "game: 0=1047552 1=1048576");
    assert_series("t,VmRSS\n0,4 kB\n1,8 kB\n", "VmRSS: 0=4096 1=8192");
    assert_series("t,WS(K)\n0,4\n1,8\n", "WS(K): 0=4096 1=8192");
    assert_series("t,PrivateMB\n0,1\n1,2\n", "PrivateMB: 0=1048576 1=2097152");
    assert_series("t,RSS\n0,2140\n1,2908\n", "RSS: 0=2191360 1=2977792");
    assert_series("t,RSS\n0,2191360\n1,2977792\n", "RSS: 0=2191360 1=2977792");
    assert_series("t,memory\n0,945065985\n1,945065986\n", "memory: 0=945065985 1=945065986");
    assert_refused("t,rss\n0,2901\n1,2902\n", "give --unit");
    assert_refused("t,memory\n0,901.5\n1,902.5\n", "give --unit");
    assert_refused("t,game\n0,1 GiB\n1,2 GiB\n2,5\n", ":4: expected a number with a unit");
}

static void only_memory_columns_are_judged(void **state)
{
    assert_series("t,cpu %,bytes_sent,disk_mb,free_mb,threads,read B/s,%mem,rss_kib\n"
                  "0,1,2,3,4,5,6,7,1000\n60,1,2,3,4,5,6,7,2000\n",
                  KIB_SERIES);
    assert_series("t,vsz_kib,rss_kib\n0,4,1000\n60,8,2000\n",
                  "(vsz_kib): 0=4096 60=8192; " KIB_SERIES);
    assert_series("t,vsz_kib,cpu\n0,4,1\n60,8,2\n", "vsz_kib: 0=4096 60=8192");
    assert_series("t,vsz_kib,rss_kib\n0,4,\n60,8,\n", "vsz_kib: 0=4096 60=8192");
    assert_series("t,mem_percent\n0,84\n60,85.5\n", "mem_percent: 0=84 60=85.5");
    assert_refused("Time,pod-a,load\n0,90000000,1\n60,90000001,2\n", "pick one with --column");
    assert_series("t,a-0,b-0,memcached,download-0\n0,1 KiB,2 KiB,3 KiB,4 KiB\n",
                  "a-0: 0=1024; b-0: 0=2048; memcached: 0=3072; download-0: 0=4096");
    assert_series("t,TotalAlloc,bytes_transferred,rss_kib\n0,90000000,1,1000\n60,99000000,2,2000\n",
                  KIB_SERIES);
    assert_refused("0 921648 4194304\n60 921652 4194304\n", "The columns are 1 '0', 2 '921648'");
    assert_series("t,mem_score,rss_kib\n0,1.5,1000\n60,1.5,2000\n", KIB_SERIES);
    assert_series("t,total_bytes,mem_percent\n0,8,84\n1,8,85\n", "mem_percent: 0=84 1=85");
    assert_series("t,total_bytes,mem_percent\n0,8,84\n1,9,85\n", "mem_percent: 0=84 1=85");
    assert_series("t,MEM USAGE / LIMIT,MEM %,NET I/O\n0,1KiB / 1GiB,1%,1kB / 2kB\n",
                  "MEM USAGE / LIMIT: 0=1024");
    assert_noted("t,cpu,fps,bytes\n0,1,2,3\n", "Not judged, unless --column asks: 'cpu', 'fps'.");
    assert_refused("t,a,b\n0,1,2\n1,1,2\n",
                   "pick one with --column. The columns are 1 't', 2 'a', 3 'b'");
}

static void columns_are_picked_by_name_part_or_number(void **state)
{
    const char *text = "t,Heap Bytes,Pool Bytes,Handle Count\n0,1,2,3\n1,1,2,4\n";
    assert_series(text, "Pool Bytes: 0=2 1=2", COLUMN("pool bytes"));
    assert_series(text, "Pool Bytes: 0=2 1=2", COLUMN("3"));
    assert_series(text, "Heap Bytes: 0=1 1=1; Pool Bytes: 0=2 1=2", COLUMN("BYTES"));
    assert_series(text, "Handle Count: 0=3 1=4", COLUMN("handle"));
    assert_refused(text, "--column 'rss' matches no readings", COLUMN("rss"));
}

static void dates_in_any_spelling_give_the_same_times(void **state)
{
    static const char *const nights[][2] = {
        { "2026-03-04 23:59:30", "2026-03-05 00:00:30" },
        { "2026-03-04T23:59:30.000Z", "2026-03-05T05:30:30+05:30" },
        { "2026/03/04 23:59", "2026/03/05 00:00" },
        { "04.03.26 23:59:30", "05.03.26 00:00:30" },
        { "3/4/2026 11:59:30 PM", "3/5/2026 12:00:30 AM" },
        { "04/03/2026 23:59:30", "05/03/2026 00:00:30" },
        { "28/02/2026 23:59:30", "01/03/2026 00:00:30" },
        { "4-Mar-2026 23:59:30", "5 March 2026 00:00:30" },
        { "Wed Mar  4 23:59:30 UTC 2026", "Thu Mar  5 00:00:30 UTC 2026" },
        { "Mar 4, 2026 11:59:30 p.m.", "March 5, 2026 12:00:30 a.m." },
        { "23:59:30", "00:00:30" },
        { "23:59:30", "24:00:30" },
        { "1774990800", "1774990860" },
        { "1774990800000", "1774990860000" },
        { "1774990800000000000", "1774990860000000000" },
        { "46112.875", "46112.8756944444" },
        { "30s", "1m30s" },
        { "20260304235930", "20260305T000030Z" },
        { "[2026-03-04 23:59:30]", "[2026-03-05 00:00:30]" },
        { "59:30", "01:00:30" },
        { "23:59", "00:00" },
        { "23:59:30", "1-00:00:30" },
        { "0 days 23:59:30", "1 day, 0:00:30" },
        { "2026.03.04-23.59.30", "2026-03-05_00-00-30" },
        { "2026年3月4日 23:59:30", "2026年3月5日 0:00:30" },
        { "20260304 23:59:30", "20260305 00:00:30" },
        { "202603042359", "202603050000" },
        { "04/Mar/2026:23:59:30 +0000", "05/Mar/2026:00:00:30 +0000" },
        { "2026-03-04 12:59:30", "2026-03-04 01:00:30" },
        { "12:59:30", "01:00:30" },
    };
    for (size_t i = 0; i < PL_COUNT(nights); i++)
        for (const char *separator = "; "; *separator; separator++) {
            char *text = pl_format("time%crss_kib\n%s%c1000\n%s%c2000\n", *separator, nights[i][0],
                                   *separator, nights[i][1], *separator);
            assert_series(text, KIB_SERIES);
            free(text);
        }
    assert_series("Date,Time,rss_kib\n3/31/26,23:59:30,1000\n4/1/26,0:00:30,2000\n", KIB_SERIES);
    assert_series("Date Time rss_kib\n2026-03-31 23:59:30 1000\n2026-04-01 00:00:30 2000\n",
                  KIB_SERIES);
    assert_series("Date,Time,rss_kib\n20260331,23:59:30,1000\n20260401,0:00:30,2000\n", KIB_SERIES);
    assert_series("Date,Time,rss_kib\n3/31/26,9:00,1000\n,9:01,2000\n", KIB_SERIES);
    assert_series("time,rss_kib\nWed Mar 04 2026 21:00:00 GMT+0100 (Central European Time),1000\n"
                  "Wed Mar 04 2026 20:01:00 GMT+0000 (Greenwich Mean Time),2000\n",
                  KIB_SERIES);
    assert_series("time;rss_kib\n2026. 03. 04. 23:59;1000\n2026. 03. 05. 0:00;2000\n", KIB_SERIES);
    assert_series("elapsed,rss_kib\n00:30,1000\n01:30,2000\n", KIB_SERIES);
    assert_series("t\u00a0 rss_kib\n0\u00a0\u00a01000\n\33[32m60 2000\33[0m\n", KIB_SERIES);
    assert_series("elapsed_min,rss_kib\n5,1000\n6,2000\n", KIB_SERIES);
    assert_series(
        "StartTime,Now,rss_kib\n1.1.26 1:00,2.1.26 1:00,1000\n1.1.26 1:00,2.1.26 1:01,2000\n",
        KIB_SERIES);
}

static void ambiguous_dates_ask_for_the_option(void **state)
{
    const char *text = "date,kib\n01/02/2026,1\n01/03/2026,2\n";
    assert_refused(text, "give --date-order");
    assert_series(text, "kib: 0=1024 86400=2048", .dates = DATES_MONTH_FIRST);
    assert_series(text, "kib: 0=1024 2419200=2048", .dates = DATES_DAY_FIRST);
    assert_refused("date,kib\n2026-02-28,1\n2026-02-29,2\n", ":3: expected a date that exists");
}

static void ambiguous_times_ask_for_the_option(void **state)
{
    const char *text = "t,bytes\n0,1\n3600000,2\n";
    assert_refused(text, ":3: column 't' does not say in what unit '3600000' is; give --time-unit");
    assert_series(text, "bytes: 0=1 3600=2", .time_unit_s = 1e-3);
    assert_series(text, "bytes: 0=1 5=2", .interval_s = 5);
    assert_refused("time,bytes\n2359,1\n0000,2\n", "--interval");
    assert_series("elapsed,rss_kib\n0:00,1000\n0:01,2000\n", KIB_SERIES, .time_unit_s = 60);
    assert_series("time_s,rss_kib\n0,1000\n60,2000\n", KIB_SERIES, .interval_s = 5);

    pl_buffer dated = { 0 };
    pl_buffer_add_text(&dated, "time,bytes\n");
    for (int i = 0; i < 30; i++)
        pl_buffer_printf(&dated, "2026-03-04 21:0%d,1\n", i / 20);
    assert_refused(dated.bytes, ":2: the times in column 'time' hardly change; give --interval");
    assert_noted(dated.bytes, "Time: a row every 3 s.", .interval_s = 3);
    pl_buffer_clear(&dated);
}

static void a_measured_time_is_not_the_clock(void **state)
{
    const char *loads = "load_time,t,bytes\n5,0,1\n3,1,2\n6,2,3\n4,3,4\n7,4,5\n";
    const char *expected = "bytes: 0=1 1=2 2=3 3=4 4=5";
    assert_series(loads, expected);
    assert_series("cycle,load time (ms),bytes\n0,5,1\n1,3,2\n2,6,3\n3,4,4\n4,7,5\n", expected);
    assert_series("t,bytes\n2,3\n0,1\n3,4\n1,2\n4,5\n", expected);
    const char *ps = "PID RSS START TIME CMD\n7 1024 21:00 0:01 game\n7 2048 21:00 0:09 game\n";
    assert_refused(ps, "give --interval");
    assert_series(ps, "RSS: 0=1048576 60=2097152", .interval_s = 60);
}

static void changes_of_the_clocks_are_undone(void **state)
{
    const char *even = "bytes: 0=1 60=2 120=3 180=4";
    assert_series("t,bytes\n25.10.26 2:58,1\n25.10.26 2:59,2\n25.10.26 2:00,3\n25.10.26 2:01,4\n",
                  even);
    assert_series("t,bytes\n29.3.26 1:58,1\n29.3.26 1:59,2\n29.3.26 3:00,3\n29.3.26 3:01,4\n",
                  even);
    assert_series(
        PERFMON
        ",bytes\n11/01/2026 1:58,1\n11/01/2026 1:59,2\n11/01/2026 1:00,3\n11/01/2026 1:01,4\n",
        even);
    assert_series("t,bytes\n31.3.26 1:58,1\n31.3.26 1:59,2\n31.3.26 3:00,3\n",
                  "bytes: 0=1 60=2 3720=3");
}

static void rows_are_put_in_order(void **state)
{
    assert_series("t,rss_kib\n60,2000\n0,1000\n", KIB_SERIES);
    assert_series("t,rss_kib\n00:00:30,2000\n23:59:30,1000\n", KIB_SERIES);
    assert_series("t,bytes\n1,1\n2,2\n4,4\n3,3\n5,5\n", "bytes: 0=1 1=2 2=3 3=4 4=5");
}

static void a_restart_starts_a_new_series(void **state)
{
    assert_series("t,bytes\n0,100\n1,200\n2,0\n3,50\n4,0\n",
                  "bytes, life 1: 0=100 1=200; bytes, life 2: 3=50");
    assert_series("t,bytes\n0,0\n1,200\n2,0\n3,201\n", "bytes: 1=200 3=201");
    assert_series("t,bytes\n0,1\n1,2\n2,3\n0,1\n1,2\n",
                  "bytes, life 1: 0=1 1=2 2=3; bytes, life 2: 2=1 3=2");
    assert_refused("t,bytes\n0,0\n1,0\n", "none above zero");
}

static void long_tables_have_a_series_for_each_process(void **state)
{
    const char *text = "PID,Process Name,t,bytes\n7,sh,0,1\n8,db,0,5\n7,game,1,2\n8,db,1,6\n";
    assert_series(text, "bytes (sh 7): 0=1 1=2; bytes (db 8): 0=5 1=6");
    assert_series(text, "bytes (db 8): 0=5 1=6", COLUMN("db"));
    assert_series("who,t,bytes\na,0,1\nb,0,5\na,1,2\nb,1,6\n",
                  "bytes (a): 0=1 1=2; bytes (b): 0=5 1=6");
    assert_series("id,t,state,bytes\n1,0,menu,1\n2,1,play,2\n3,2,menu,3\n", "bytes: 0=1 1=2 2=3");
    assert_series("Series;Time;Value\ncpu;0;3\ncpu;1;4\nmemory;0;90000000\nmemory;1;90000001\n",
                  "Value (memory): 0=90000000 1=90000001");
    assert_series("t,metric,value\n0,cpu,0.5\n0,rss_kib,4\n0,heap_mib,1\n1,cpu,-3\n1,rss_kib,8\n",
                  "value (rss_kib): 0=4096 1=8192; value (heap_mib): 0=1048576");
}

static void bare_numbers_need_interval_and_unit(void **state)
{
    assert_refused("1000\n2000\n", "--interval and --unit");
    assert_refused("1000\n2000\n", "give --unit", .interval_s = 60);
    assert_series(" 1000\n\n 2000\n", "column 1: 0=1024000 60=2048000", .interval_s = 60,
                  .unit_bytes = 1024);
    assert_series("RSS\n1000\nRSS\n2000\n", "RSS: 0=1024000 60=2048000", .interval_s = 60);
    assert_series("2,5\n2,75\n", "column 1: 0=2560 1=2816", .interval_s = 1, .unit_bytes = 1024);
    assert_refused("1,5\n2,75\n", "--separator", .interval_s = 1, .unit_bytes = 1024);
    assert_series("1,5\n2,75\n", "column 2: 0=5120 1=76800", .unit_bytes = 1024);
    assert_series("1,5\n2,75\n", "column 1: 0=1536 1=2816", .interval_s = 1, .unit_bytes = 1024,
                  .separator = '\n');
}

static void perfmon_counters_are_understood(void **state)
{
    const char *text =
        "\n" PERFMON ",\"\\\\H\\Process(_Total)\\Private Bytes\","
        "\"\\\\H\\Memory\\Committed Bytes\",\"\\\\H\\Process(a,b)\\IO Data Bytes/sec\","
        "\"\\\\H\\Process(a,b)\\ID Process\",\"\\\\H\\Process(a,b)\\Working Set Peak\","
        "\"\\\\H\\Process(a,b)\\Working Set\"\n"
        "\"03/04/2026 21:00:00.000\",\"9\",\"9\",\" \",\"7\",\"9\",\"100\"\n"
        "\"03/04/2026 21:00:01.500\",\"9\",\"9\",\"1\",\"8\",\"9\",\"101\"\n"
        "\"03/04/2026 21:00:03.000\",\"9\",\"9\",\"1\",\"-1\",\"9\",\"-1\"\n"
        "Exiting, please wait...\nThe command completed successfully.\n";
    assert_series(text, "\\\\H\\Process(a,b)\\Working Set, life 1: 0=100; "
                        "\\\\H\\Process(a,b)\\Working Set, life 2: 1.5=101");
    pl_recording recording = imported(text, NULL);
    assert_near(recording.run.started_at, 1772672400, 0); /* 2026-03-05T01:00:00Z */
    pl_recording_clear(&recording);
    assert_series("\"(PDH-CSV 4.0) (RTZ 2 (\",\"\\\\H\\Процесс(a)\\% загруженности процессора\","
                  "\"\\\\H\\Процесс(a)\\Рабочий набор\"\n\"03/04/2026 21:00:00.000\",\"1\",\"5\"\n",
                  "\\\\H\\Процесс(a)\\Рабочий набор: 0=5");
}

static void psrecord_is_in_mebibytes(void **state)
{
    assert_series("# Elapsed time   CPU (%)     Real (MB)   Virtual (MB)\n"
                  "       0.000       12.500        1.000        4.000\n"
                  "       1.500       12.500        1.500        4.000\n"
                  "Process finished (1.60 seconds)\n",
                  "Real (MB): 0=1048576 1.5=1572864; (Virtual (MB)): 0=4194304 1.5=4194304");
    assert_series("elapsed_time,nproc,cpu,mem_real,mem_virtual\n0,1,9,1,4\n",
                  "mem_real: 0=1048576; (mem_virtual): 0=4194304");
}

static void cycles_and_levels_are_kept(void **state)
{
    pl_recording r =
        imported("time_s,cycle,level,bytes\n0,0,town,1\n1,0,town,2\n2,1,keep,3\n3,,,4\n", NULL);
    assert_int_equal(r.run.cycles, 2);
    assert_string_equal(r.levels.items[r.cycles.items[1].level], "keep");
    assert_near(r.cycles.items[1].start_s, 1, 0);
    assert_near(r.cycles.items[1].end_s, 2, 0);
    const pl_reading *readings = r.series.items->readings.items;
    assert_true(readings[0].cycle == 0 && readings[2].cycle == 1 && !readings[2].ends_cycle);
    assert_int_equal(readings[3].cycle, PL_NO_CYCLE);
    pl_recording_clear(&r);

    r = imported("cycle,bytes\n1,5\n2,6\n", NULL);
    assert_string_equal(r.run.step_name, "cycle");
    assert_true(r.series.items->readings.items->ends_cycle);
    pl_recording_clear(&r);
}

static void a_rotated_log_is_joined(void **state)
{
    assert_series(
        "time,bytes\n1774990802,3\n1774990803,4\n\ftime,bytes\n1774990800,1\n1774990801,2\n",
        "bytes: 0=1 1=2 2=3 3=4");
    pl_recording r = imported("t,bytes\n0,1\n1,2\n\ft,bytes\n0,5\n1,6\n", NULL);
    assert_int_equal(r.series.count, 2);
    pl_recording_clear(&r);
}

static void a_loop_may_print_the_time_between_or_before_its_rows(void **state)
{
    const char *expected = "RSS: 0=1048576 60=2097152";
    assert_series("== Di 31. Mär 21:00:00 UTC 2026 ==\nPID RSS\n7 1024\n== Di 31. Mär 21:01:00 UTC "
                  "2026 ==\nPID RSS\n7 2048\n",
                  expected);
    assert_series("21:00:00 PID RSS\n21:00:00 7 1024\n21:01:00 PID RSS\n21:01:00 7 2048\n",
                  expected);
    assert_series("PID RSS\n21:00:00 7 1024\n21:01:00 7 2048\n", expected);
    assert_series("1774990800\n90000000\n1774990860\n90000001\n",
                  "column 1: 0=90000000 60=90000001");
    assert_series("999999999\n1000000001\n999999998\n",
                  "column 1: 0=999999999 1=1000000001 2=999999998", .interval_s = 1);
    assert_series("t,cpu,rss_kib\n0,1,1000\n60,1,2000\n120,1", KIB_SERIES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_separator_gives_the_same),
        cmocka_unit_test(what_surrounds_the_table_is_passed_over),
        cmocka_unit_test(broken_lines_are_named),
        cmocka_unit_test(missing_values_are_gaps),
        cmocka_unit_test(decimal_marks_are_told_from_the_whole_column),
        cmocka_unit_test(a_ambiguous_mark_asks_for_the_option),
        cmocka_unit_test(units_come_from_header_cells_or_option),
        cmocka_unit_test(only_memory_columns_are_judged),
        cmocka_unit_test(columns_are_picked_by_name_part_or_number),
        cmocka_unit_test(dates_in_any_spelling_give_the_same_times),
        cmocka_unit_test(ambiguous_dates_ask_for_the_option),
        cmocka_unit_test(ambiguous_times_ask_for_the_option),
        cmocka_unit_test(a_measured_time_is_not_the_clock),
        cmocka_unit_test(changes_of_the_clocks_are_undone),
        cmocka_unit_test(rows_are_put_in_order),
        cmocka_unit_test(a_restart_starts_a_new_series),
        cmocka_unit_test(long_tables_have_a_series_for_each_process),
        cmocka_unit_test(bare_numbers_need_interval_and_unit),
        cmocka_unit_test(perfmon_counters_are_understood),
        cmocka_unit_test(psrecord_is_in_mebibytes),
        cmocka_unit_test(cycles_and_levels_are_kept),
        cmocka_unit_test(a_rotated_log_is_joined),
        cmocka_unit_test(a_loop_may_print_the_time_between_or_before_its_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
