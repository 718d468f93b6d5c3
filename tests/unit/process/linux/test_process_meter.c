/* A /proc of our own making. Its pids are above any real one. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "probes/process/linux/process_series.h"
#include "probes/process/linux/system_limits.h"
#include "tests/unit/unit.h"

enum { ROOT = 5000001, CHILD = 5000002, FORKED = 0x40 };

static void put(int pid, const char *name, const char *format, ...) PL_PRINTF(3);
static void put(int pid, const char *name, const char *format, ...)
{
    char path[64], text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    snprintf(path, sizeof path, "proc/%d/%s", pid, name);
    unit_write_file(path, text);
}

static void put_link(int pid, const char *name, const char *target)
{
    char path[64];
    put(pid, name, "%s", "");
    snprintf(path, sizeof path, "proc/%d/%s", pid, name);
    assert_int_equal(unlink(path) || symlink(target, path), 0);
}

static void put_process(int pid, int start_ticks, int flags, int anonymous_kib)
{
    put(pid, "stat", "%d (a) S (b)) S 1 1 1 0 -1 %d 0 0 0 0 0 0 0 0 20 0 1 0 %d 0\n", pid, flags,
        start_ticks);
    put(pid, "status",
        "Name:\tRssAnon: 1\nTgid:\t%d\nUid:\t%d\nVmSize:\t9000 kB\nVmRSS:\t5000 kB\n"
        "RssAnon:\t%d kB\nRssShmem:\t0 kB\nVmSwap:\t24 kB\n",
        pid, getuid(), anonymous_kib);
    put(pid, "smaps_rollup", "Anonymous: %d kB\nPss_Anon: %d kB\nSwap: 0 kB\nSwapPss: 0 kB\n",
        anonymous_kib, anonymous_kib);
}

static void put_children(int pid, const char *children)
{
    char name[32];
    snprintf(name, sizeof name, "task/%d/children", pid);
    put(pid, name, "%s", children);
}

typedef struct {
    process_tree tree;
    process_series *meter;
    double time_s, limit_bytes;
} rig;

static rig open_rig(void)
{
    rig r = { .meter = process_series_new() };
    put_process(ROOT, 100, 0, 1000);
    put_link(ROOT, "exe", "/usr/bin/server (deleted)");
    assert_true(process_tree_open(&r.tree, "proc", ROOT, TREE_WITH_ROOT, &(pl_error){ 0 }));
    return r;
}

static void close_rig(rig *r)
{
    process_series_free(r->meter);
    process_tree_close(&r->tree);
}

/* With a cpu_share of 0, the expensive files are read the first time only. */
static double measure(rig *r, const char *name, double cpu_share)
{
    pl_measures measures = { 0 };
    assert_true(process_tree_refresh(&r->tree));
    r->time_s += 1000;
    process_series_read(r->meter, &r->tree,
                        &(meter_request){ .time_s = r->time_s,
                                          .cpu_share = cpu_share,
                                          .private_limit_bytes = r->limit_bytes },
                        &measures);
    double value = NAN;
    PL_EACH (taken, measures)
        if (!strcmp(taken->name, name))
            value = taken->value;
    free(measures.items);
    return value;
}

static void private_memory_includes_swap_and_leaves_out_lazily_freed_pages(void **state)
{
    rig r = open_rig();
    assert_near(measure(&r, "process/private", 1), 1024 * PL_KIB, 0);
    assert_string_equal(process_series_executable(r.meter), "/usr/bin/server");
    put(ROOT, "smaps_rollup", "LazyFree: 512 kB\n");
    assert_near(measure(&r, "process/private", 1), 512 * PL_KIB, 0);
    assert_true(isnan(measure(&r, "process/private", 0)));
    close_rig(&r);
}

static void a_fork_is_a_gap_until_its_shared_pages_are_known(void **state)
{
    rig r = open_rig();
    measure(&r, "process/private", 1);
    put_process(CHILD, 200, FORKED, 1000);
    put_link(CHILD, "exe", "/usr/bin/server");
    put_children(ROOT, "5000002 ");
    for (int pid = ROOT; pid <= CHILD; pid++)
        put(pid, "smaps_rollup",
            "Anonymous: 1000 kB\nPss_Anon: 500 kB\nSwap: 24 kB\nSwapPss: 12 kB\n");
    assert_true(isnan(measure(&r, "process/private", 0)));
    r.limit_bytes = 3 * PL_MIB;
    assert_true(isnan(measure(&r, "process/private", 0)));
    r.limit_bytes = 1.5 * PL_MIB; /* which the plain sum is above */
    assert_near(measure(&r, "process/private", 0), 1024 * PL_KIB, 0);
    r.limit_bytes = 0;
    assert_near(measure(&r, "process/private", 0), 1024 * PL_KIB, 0);
    close_rig(&r);
}

static void an_orphan_stays_but_a_reused_pid_is_a_stranger(void **state)
{
    rig r = open_rig();
    put_process(CHILD, 200, 0, 2024);
    put_link(CHILD, "exe", "/usr/bin/worker");
    put_children(ROOT, "5000002 ");
    assert_near(measure(&r, "executable/worker", 1), 2 * PL_MIB, 0);
    put_children(ROOT, "");
    assert_near(measure(&r, "process/private", 1), 3 * PL_MIB, 0);
    put_process(CHILD, 300, 0, 999999);
    assert_near(measure(&r, "process/private", 1), PL_MIB, 0);
    put_process(ROOT, 400, 0, 1000);
    for (int reading = 0; reading < 2; reading++)
        assert_true(isnan(measure(&r, "process/private", 1)));
    close_rig(&r);
}

static void each_gpu_client_counts_once(void **state)
{
    rig r = open_rig();
    assert_true(isnan(measure(&r, "process/gpu", 1)));
    const char *first =
        "drm-client-id:\t7\ndrm-pdev:\t0000:03:00.0\ndrm-total-cycles-rcs:\t999\n"
        "drm-total-vram:\t3 MiB\ndrm-total-gtt:\t1024 KiB\ndrm-memory-vram:\t3 MiB\n";
    put(ROOT, "fdinfo/4", "%s", first);
    put(ROOT, "fdinfo/5", "%s", first);
    put(ROOT, "fdinfo/6",
        "drm-client-id:\t7\ndrm-pdev:\t0000:04:00.0\ndrm-memory-vram:\t1048576\n");
    put_link(ROOT, "fd/4", "/dev/dri/renderD128");
    put_link(ROOT, "fd/5", "/dev/dri/renderD128");
    put_link(ROOT, "fd/6", "/dev/dri/renderD129");
    assert_near(measure(&r, "process/gpu", 1), 5 * PL_MIB, 0);
    close_rig(&r);
}

static void the_nearest_limit_wins(void **state)
{
    rig r = open_rig();
    const process *root = process_tree_largest(&r.tree);
    unit_write_file("proc/meminfo", "MemTotal: 8192 kB\nSwapTotal: 1024 kB\n");
    put(ROOT, "limits", "Max data size  unlimited  unlimited\nMax open files  1024  4096\n");
    assert_near(limits_of(&r.tree, root, "cgroup").memory.value, 9 * PL_MIB, 0);
    assert_near(limits_of(&r.tree, root, "cgroup").fds.value, 1024, 0);

    put(ROOT, "cgroup", "0::/games/arena\n");
    unit_write_file("cgroup/games/arena/memory.max", "max\n");
    unit_write_file("cgroup/games/memory.max", "5000000\n");
    system_limit limit = limits_of(&r.tree, root, "cgroup").memory;
    assert_near(limit.value, 5e6, 0);
    assert_contains(limit.name, "cgroup");

    put(ROOT, "cgroup", "4:memory:/old\n0::/\n");
    unit_write_file("cgroup/memory/old/memory.limit_in_bytes", "4000000\n");
    assert_near(limits_of(&r.tree, root, "cgroup").memory.value, 4e6, 0);
    close_rig(&r);
}

static void another_users_process_is_refused(void **state)
{
    put_process(ROOT, 100, 0, 1000);
    put(ROOT, "status", "Tgid:\t%d\nUid:\t%d\nRssAnon:\t1 kB\n", ROOT, getuid() + 1);
    process_tree tree;
    pl_error err;
    assert_false(process_tree_open(&tree, "proc", ROOT, TREE_WITH_ROOT, &err));
    assert_contains(err.message, "another user");
}

static void put_mappings(int pid, int count)
{
    pl_buffer lines = { 0 };
    pl_buffer_add_text(&lines, "");
    while (count--)
        pl_buffer_add_text(&lines, "1-2 r--p 0 0:0 0\n");
    put(pid, "maps", "%s", lines.bytes);
    pl_buffer_clear(&lines);
}

static double mappings_limit(rig *r, int of_root, int of_child)
{
    put_mappings(ROOT, of_root);
    put_mappings(CHILD, of_child);
    measure(r, "process/mappings", 1);
    return limits_of(&r->tree, process_tree_find(&r->tree, ROOT), "cgroup").mappings.value;
}

static void a_limit_on_each_process_is_met_by_the_one_that_grows(void **state)
{
    rig r = open_rig();
    put_process(CHILD, 200, 0, 10);
    put_children(ROOT, "5000002 ");
    unit_write_file("proc/sys/vm/max_map_count", "1000\n");
    assert_near(mappings_limit(&r, 10, 4), 1004, 0);
    assert_near(mappings_limit(&r, 10, 8), 1010, 0);
    /* Both grow alike, so the total can nearly double. */
    assert_near(mappings_limit(&r, 25, 20), 1995, 0);
    close_rig(&r);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        unit_test_in_scratch(private_memory_includes_swap_and_leaves_out_lazily_freed_pages),
        unit_test_in_scratch(a_fork_is_a_gap_until_its_shared_pages_are_known),
        unit_test_in_scratch(an_orphan_stays_but_a_reused_pid_is_a_stranger),
        unit_test_in_scratch(each_gpu_client_counts_once),
        unit_test_in_scratch(the_nearest_limit_wins),
        unit_test_in_scratch(another_users_process_is_refused),
        unit_test_in_scratch(a_limit_on_each_process_is_met_by_the_one_that_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
