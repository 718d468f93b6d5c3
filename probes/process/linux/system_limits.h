/* How far a process can grow before the system stops it. */
#pragma once

#include "probes/process/linux/process_tree.h"

typedef struct {
    double value; /* INFINITY if none is known */
    const char *name;
} system_limit;

typedef struct {
    system_limit memory; /* on process/private */
    system_limit fds, mappings;
} system_limits;

/* As totals of the tree, given how its members grew over the latest calls. The cgroup is this
 * member's. cgroup_path is "/sys/fs/cgroup", except in tests. */
system_limits limits_of(process_tree *tree, const process *member, const char *cgroup_path);

machine_memory limits_machine_memory(process_tree *tree);
