#include "probes/linux/system_limits.h"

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
    pl_buffer text = { 0 };
    for (int length = (int)strcspn(group, "\n"); length >= 0; length--) {
        if (group[length] != '/' && group[length] != '\n')
            continue;
        char *path = pl_format("%s%.*s/%s", mount, length, group, file);
        lowest = fmin(lowest, read_number(AT_FDCWD, path, &text));
        free(path);
    }
    pl_buffer_clear(&text);
    return lowest;
}

static double cgroup_limit(const char *groups, const char *cgroup_path)
{
    static const char version_1[] = ":memory:", version_2[] = "0::";
    const char *group = strstr(groups, version_1);
    if (group) {
        char *mount = pl_format("%s/memory", cgroup_path);
        double limit = lowest_along(mount, group + strlen(version_1), "memory.limit_in_bytes");
        free(mount);
        return limit;
    }
    group = strstr(groups, version_2);
    if (!group)
        return NAN;
    group += strlen(version_2);
    return fmin(lowest_along(cgroup_path, group, "memory.max"),
                lowest_along(cgroup_path, group, "memory.high"));
}

/* Descriptors and mappings are limited in each process, and the series are totals. */
static double fds_of_others(const process_tree *tree, const process *member)
{
    double fds = 0;
    PL_EACH (other, tree->members)
        if (other != member)
            fds += fmax(other->fds, 0);
    return fds;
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
    if (procfs_read(folder, "limits", text)) {
        double other_space = member->virtual_bytes - member->anonymous_bytes;
        lower(&limits.memory, procfs_value(text->bytes, "Max data size"), "its data size limit");
        lower(&limits.memory, procfs_value(text->bytes, "Max address space") - other_space,
              "its address space limit");
        lower(&limits.fds,
              procfs_value(text->bytes, "Max open files") + fds_of_others(tree, member),
              "its limit on open files");
    }
    lower(&limits.mappings,
          read_number(tree->proc_fd, "sys/vm/max_map_count", text) * (double)tree->members.count,
          "the limit on mappings");
    close(folder);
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
