/* Which columns decide, and whose readings they are. */
#include "tests/unit/import/imported.h"

#define KIB_SERIES "rss_kib: 0=1024000 60=2048000"

static void what_is_not_memory_in_use_never_decides(void **state)
{
    static const char *const names[] = {
        "bytes_sent",
        "IL Bytes Jitted (B)",
        "RAM Total",
        "memory_limit_bytes",
        "Total Allocated (MB)",
        "heapTotal",
        "alloc_bytes_total",
        "Memory bandwidth (MB)",
        "heap (B / sec)",
        "Байт в сек",
        "GC Alloc (KB)",
        "MemAvailable (kB)",
        "NET I/O",
        "DB size (MB)",
        "mem_reads",
        "bytes_processed",
        "Gesendete Bytes",
    };
    for (size_t i = 0; i < PL_COUNT(names); i++) {
        char *alone = pl_format("t;%s\n0;90000000\n60;99000000\n", names[i]);
        char *beside = pl_format("t;%s;rss_kib\n0;90000000;1000\n60;99000000;2000\n", names[i]);
        assert_refused(alone, "no column is known to be memory in use");
        assert_series(beside, KIB_SERIES);
        free(alone);
        free(beside);
    }
    assert_series("t,heap_gcs,live_users,textures_mb,rss_kib\n0,90000000,90000000,1,1000\n60,"
                  "90000000,90000000,1,2000\n",
                  KIB_SERIES);
    assert_refused("t,metric,value\n0,net_rx_bytes,1\n", "The rows have 'net_rx_bytes'");
    assert_refused("t,client_mb,server_mb,swap_mb\n0,1,1,1\n", "pick one with --column");
    assert_series(",t,game_kib\n0,0,4\n1,5,4\n2,10,8\n", "game_kib: 0=4096 5=4096 10=8192");
    assert_refused("t,first,second\n0,90000000,90000000\n", "pick one with --column");
    assert_refused("t and the total bytes sent\n0 90000000\n1 90000000\n",
                   "does not seem to name memory");
}

static void a_process_s_name_does_not_hide_its_memory(void **state)
{
    assert_series("t,cache_mem_kib,download_rss_kib\n0,1,2\n",
                  "cache_mem_kib: 0=1024; download_rss_kib: 0=2048");
    assert_series("t,name,bytes\n0,api,1\n0,cache,2\n", "bytes (api): 0=1; bytes (cache): 0=2");
    assert_series("t,host,metric,value\n0,net,rss_kib,1\n0,net,sent_kib,2\n",
                  "value (rss_kib): 0=1024");
    assert_series("Time,api,cache,limit\n0,1 KiB,2 KiB,9 KiB\n", "api: 0=1024; cache: 0=2048");
}

static void a_program_may_be_named_like_a_rate_or_a_limit(void **state)
{
    assert_series("t,rate-limiter RSS (KiB),rate_limiter_memory_kib,memory_limit_kib\n0,1,2,9\n",
                  "rate-limiter RSS (KiB): 0=1024; rate_limiter_memory_kib: 0=2048");
    assert_series("t,quota_service_heap_kib,writer_rss_kib,writer_rss_limit_kib\n0,1,2,9\n",
                  "quota_service_heap_kib: 0=1024; writer_rss_kib: 0=2048");
}

/* A level rss_kib beside the named size: as a column, as rows, or as a label in a log. */
enum { AS_COLUMN, AS_ROWS, AS_LOG, FORMS };

static char *beside_level_rss(int form, const char *name, int (*size)(int))
{
    pl_buffer text = { 0 };
    pl_buffer_printf(&text, (const char *[]){ "t;rss_kib;%s\n", "t;metric;value\n", "" }[form],
                     name);
    for (int i = 0; i < 60; i++)
        if (form == AS_COLUMN)
            pl_buffer_printf(&text, "%d;4096;%d\n", i, size(i));
        else if (form == AS_ROWS)
            pl_buffer_printf(&text, "%d;rss_kib;4096\n%d;%s;%d\n", i, i, name, size(i));
        else
            pl_buffer_printf(&text, "21:%02d:00 rss: 4096 KiB, %s: %d MiB\n", i, name, size(i));
    return pl_buffer_take(&text);
}

static int rising(int i)
{
    return 200 + i;
}

static int rising_sawtooth(int i)
{
    return 200 + i + 8 * (i % 5);
}

static int warming_up(int i)
{
    return 200 + 4 * PL_MIN(i, 15) + i * i % 7;
}

static void an_unjudged_size_that_grows_allows_no_pass(void **state)
{
    static const char *const names[] = { "client_mb",       "Total Allocated Memory (MB)",
                                         "rate_limiter_mb", "rate_limit_rss_mb",
                                         "allocated_mb",    "swap_mb" };
    for (size_t i = 0; i < PL_COUNT(names); i++)
        for (int form = 0; form < (i ? AS_LOG : FORMS); form++) {
            PL_AUTO char *grows = beside_level_rss(form, names[i], rising),
                         *swings = beside_level_rss(form, names[i], rising_sawtooth),
                         *settles = beside_level_rss(form, names[i], warming_up),
                         *message = pl_format("there is growth in '%s'", names[i]);
            assert_refused(grows, message);
            assert_refused(swings, message);
            assert_noted(grows, "Read", COLUMN("rss"));
            assert_noted(settles, "Not judged");
        }
}

static void a_growing_counter_or_limit_is_no_cause_for_doubt(void **state)
{
    static const char *const names[] = {
        "bytes_sent",           "frames",          "alloc_bytes_total", "Total Allocated (MB)",
        "cumulative_memory_mb", "memory_limit_mb", "peak_rss_mb",       "heap (MB/s)",
        "transfer_mb",          "free_mb",         "output_mb",         "swap_out_kb"
    };
    for (size_t i = 0; i < PL_COUNT(names); i++)
        for (int form = 0; form < AS_LOG; form++) {
            PL_AUTO char *text = beside_level_rss(form, names[i], rising);
            assert_noted(text, "Not judged");
        }
}

static void the_process_s_figure_leads_the_machine_s(void **state)
{
    assert_series("t,system_mem_kib,ram_used_kib,rss_kib\n0,1,1,1000\n60,9,9,2000\n", KIB_SERIES);
    assert_series("t,RAM Total (kB),RAM Used (kB),RAM Cache (kB)\n0,9,1,2\n",
                  "RAM Used (kB): 0=1024");
    assert_series("t,gpu_mem_kib,rss_kib\n0,1,2\n", "gpu_mem_kib: 0=1024; rss_kib: 0=2048");
}

static void free_memory_is_judged_by_its_fall(void **state)
{
    assert_series("t,free_kib\n0,9\n1,7\n", "used (the fall in free_kib): 0=1 1=2049",
                  COLUMN("free"));
}

static void a_clock_must_run_one_way(void **state)
{
    const char *frames = "frame_ms,bytes\n33,1\n31,2\n35,3\n32,4\n34,5\n";
    assert_refused(frames, "give --time-column none and --interval", .time_column = "frame_ms");
    assert_series(frames, "bytes: 0=1 1=2 2=3 3=4 4=5", .time_column = "none", .interval_s = 1);
    assert_refused(
        "time,bytes\n1774990800,1\n1774990802,2\n1774990804,3\n1774990801,7\n1774990803,8\n",
        "both forwards and backwards");
}

static void processes_are_never_merged(void **state)
{
    pl_buffer timed = { 0 }, bare = { 0 }, named = { 0 };
    pl_buffer_add_text(&timed, "t,unit,bytes\n");
    pl_buffer_add_text(&named, "who,bytes\n");
    for (int i = 1; i < 9; i++) {
        pl_buffer_printf(&timed, "%d.01,1,900\n%d.02,2,%d\n", i, i, i);
        pl_buffer_printf(&named, "a,900\nb,%d\n", i);
        pl_buffer_printf(&bare, "900\n500\n%d\n", i);
    }
    assert_refused(timed.bytes, "--subject-column");
    assert_refused(bare.bytes, "several processes", .interval_s = 1, .unit_bytes = 1);
    pl_recording r = imported(timed.bytes, &(import_options){ .subject_column = "unit" });
    assert_int_equal(r.series.count, 2);
    pl_recording_clear(&r);
    assert_series(named.bytes,
                  "bytes (a): 0=900 1=900 2=900 3=900 4=900 5=900 6=900 7=900; bytes (b): 0=1 1=2 "
                  "2=3 3=4 4=5 5=6 6=7 7=8",
                  .interval_s = 1);
    assert_noted(timed.bytes, "Read 16 rows", .subject_column = "none");
    assert_series("t,pid,name,bytes\n0,1,a,1\n0,1,b,2\n", "bytes (a): 0=1; bytes (b): 0=2");
    pl_buffer_clear(&timed);
    pl_buffer_clear(&bare);
    pl_buffer_clear(&named);
}

static void many_processes_without_times_are_told_from_a_sawtooth(void **state)
{
    pl_buffer come_and_go = { 0 };
    for (int i = 0; i < 40; i++)
        pl_buffer_printf(&come_and_go, "VmRSS: 900 kB\nVmRSS: %d kB\n%s", 200 + i,
                         i * i % 17 < 8 ? "VmRSS: 500 kB\n" : "");
    assert_refused(come_and_go.bytes, "several processes", .interval_s = 1);
    pl_buffer_clear(&come_and_go);
    for (int n = 5; n <= 40; n += 7) {
        pl_buffer varied = { 0 }, one_grows = { 0 }, sawtooth = { 0 };
        for (int i = 0; i < 20 * n; i++) {
            pl_buffer_printf(&varied, "%d\n", i % n ? 1000 + i % n * 3701 % 5000 : 900 + i);
            pl_buffer_printf(&one_grows, "%d\n", i % n ? 1000 : 1000 + i);
            pl_buffer_printf(&sawtooth, "%d\n", 1000 + 300 * (i % n));
        }
        assert_refused(varied.bytes, "several processes", .interval_s = 1, .unit_bytes = 1);
        assert_refused(one_grows.bytes, "several processes", .interval_s = 1, .unit_bytes = 1);
        assert_noted(sawtooth.bytes, "Read", .interval_s = 1, .unit_bytes = 1);
        pl_buffer_clear(&varied);
        pl_buffer_clear(&one_grows);
        pl_buffer_clear(&sawtooth);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_not_memory_in_use_never_decides),
        cmocka_unit_test(a_process_s_name_does_not_hide_its_memory),
        cmocka_unit_test(a_program_may_be_named_like_a_rate_or_a_limit),
        cmocka_unit_test(an_unjudged_size_that_grows_allows_no_pass),
        cmocka_unit_test(a_growing_counter_or_limit_is_no_cause_for_doubt),
        cmocka_unit_test(the_process_s_figure_leads_the_machine_s),
        cmocka_unit_test(free_memory_is_judged_by_its_fall),
        cmocka_unit_test(a_clock_must_run_one_way),
        cmocka_unit_test(processes_are_never_merged),
        cmocka_unit_test(many_processes_without_times_are_told_from_a_sawtooth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
