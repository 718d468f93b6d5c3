#include "probes/process/linux/system_limits.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

static void lower(system_limit *limit, double value, const char *name)
{
    if (value < limit->value)
        *limit = (system_limit){ value, name };
}

static double read_number(int folder_fd, const char *name, pl_buffer *text)
{
    return procfs_read(folder_fd, name, text) ? procfs_quantity(text->bytes) : NAN;
}

/* The lowest among the group and its ancestors. */
static double lowest_along(const char *mount, const char *group, const char *file)
{
    double lowest = NAN;
    PL_AUTO pl_buffer text = { 0 };
    for (int length = (int)strcspn(group, "\n"); length >= 0; length--) {
        if (group[length] != '/' && group[length] != '\n')
            continue;
        PL_AUTO char *path = pl_format("%s%.*s/%s", mount, length, group, file);
        lowest = fmin(lowest, read_number(AT_FDCWD, path, &text));
    }
    return lowest;
}

static double cgroup_limit(const char *groups, const char *cgroup_path)
{
    static const char version_1[] = ":memory:", version_2[] = "0::";
    const char *group = strstr(groups, version_1);
    if (group) {
        PL_AUTO char *mount = pl_format("%s/memory", cgroup_path);
        double limit = lowest_along(mount, group + strlen(version_1), "memory.limit_in_bytes");
        return limit;
    }
    group = strstr(groups, version_2);
    if (!group)
        return NAN;
    group += strlen(version_2);
    return fmin(lowest_along(cgroup_path, group, "memory.max"),
                lowest_along(cgroup_path, group, "memory.high"));
}

/* One resource that is limited in each process, while its series is the tree's total. */
typedef struct {
    const process *worst; /* the member that gained most; or, if none did, that has most */
    double own, own_gain, total, total_gain;
} pressure;

/* The baseline trails the usage by a few calls, so that a passing swing counts for little. */
static void add_pressure(pressure *p, const process *member, double used, double *baseline)
{
    double gain = *baseline > 0 ? used - *baseline : 0;
    *baseline = used - 0.75 * gain;
    p->total += used;
    p->total_gain += gain;
    if (!p->worst || gain > p->own_gain || (gain == p->own_gain && used > p->own)) {
        p->worst = member;
        p->own = used;
        p->own_gain = gain;
    }
}

/* The tree's total when the worst member meets this limit, if all go on as they have. */
static double total_at(const pressure *p, double limit)
{
    return round(p->total +
                 (limit - p->own) * (p->own_gain > 0 ? fmax(p->total_gain / p->own_gain, 1) : 1));
}

static double process_limit(process_tree *tree, const process *member, const char *name)
{
    int folder = process_tree_enter(tree, member);
    if (folder < 0)
        return NAN;
    bool read = procfs_read(folder, "limits", &tree->text);
    close(folder);
    return read ? procfs_value(tree->text.bytes, name) : NAN;
}

static void lower_to_process_limits(process_tree *tree, system_limits *limits)
{
    pressure memory = { 0 }, fds = { 0 }, mappings = { 0 };
    PL_EACH (member, tree->members) {
        add_pressure(&memory, member, member->anonymous_bytes, &member->baseline.memory);
        add_pressure(&fds, member, fmax(member->fds, 0), &member->baseline.fds);
        add_pressure(&mappings, member, member->mappings, &member->baseline.mappings);
    }
    if (!memory.worst)
        return;
    double other_space = memory.worst->virtual_bytes - memory.own;
    lower(&limits->memory, total_at(&memory, process_limit(tree, memory.worst, "Max data size")),
          "its data size limit");
    lower(&limits->memory,
          total_at(&memory, process_limit(tree, memory.worst, "Max address space") - other_space),
          "its address space limit");
    lower(&limits->fds, total_at(&fds, process_limit(tree, fds.worst, "Max open files")),
          "its limit on open files");
    lower(&limits->mappings,
          total_at(&mappings, read_number(tree->proc_fd, "sys/vm/max_map_count", &tree->text)),
          "the limit on mappings");
}

system_limits limits_of(process_tree *tree, const process *member, const char *cgroup_path)
{
    system_limits limits = { { INFINITY, NULL }, { INFINITY, NULL }, { INFINITY, NULL } };
    int folder = process_tree_enter(tree, member);
    if (folder < 0)
        return limits;
    pl_buffer *text = &tree->text;
    if (procfs_read(tree->proc_fd, "meminfo", text))
        lower(&limits.memory,
              procfs_value(text->bytes, "MemTotal:") +
                  procfs_value_or_zero(text->bytes, "SwapTotal:"),
              "the machine's memory");
    if (procfs_read(folder, "cgroup", text))
        lower(&limits.memory, cgroup_limit(text->bytes, cgroup_path), "its cgroup's limit");
    close(folder);
    lower_to_process_limits(tree, &limits);
    return limits;
}

machine_memory limits_machine_memory(process_tree *tree)
{
    machine_memory machine = { NAN, NAN, NAN };
    if (procfs_read(tree->proc_fd, "meminfo", &tree->text)) {
        machine.total_bytes = procfs_value(tree->text.bytes, "MemTotal:");
        machine.available_bytes = procfs_value(tree->text.bytes, "MemAvailable:");
    }
    if (procfs_read(tree->proc_fd, "vmstat", &tree->text))
        machine.oom_kills = procfs_value(tree->text.bytes, "oom_kill ");
    return machine;
}
