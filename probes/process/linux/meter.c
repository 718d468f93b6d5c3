#include "probes/process/meter.h"

#include <math.h>

#include "probes/process/linux/process_series.h"
#include "probes/process/linux/system_limits.h"
#include "probes/process/linux/wrappers.h"
#include "store/base/text.h"

#define LIMITS_EVERY_S 30.0
#define MUCH_OF_THE_MACHINE 0.25

struct process_meter {
    process_tree tree;
    process_series *series;
    tree_state state;
    double limits_due_s;
    pid_t suspended_pid; /* or 0 */
    bool reported_closed_process;
};

process_meter *process_meter_open(int root, tree_scope scope, pl_error *err)
{
    process_tree tree;
    if (!process_tree_open(&tree, "/proc", root, scope, err))
        return NULL;
    process_meter *meter = PL_NEW(process_meter);
    *meter = (process_meter){ .tree = tree, .series = process_series_new() };
    meter->state.machine = limits_machine_memory(&meter->tree);
    return meter;
}

void process_meter_close(process_meter *meter)
{
    process_series_free(meter->series);
    process_tree_close(&meter->tree);
    free(meter->state.with_memory.items);
    free(meter);
}

void process_meter_add_root(process_meter *meter, int root)
{
    PL_PUSH(meter->tree.new_roots, root);
}

void process_meter_exclude(process_meter *meter, int pid)
{
    PL_PUSH(meter->tree.excluded, pid);
    process_tree_forget_members(&meter->tree);
}

static bool is_suspended(const process *p)
{
    return p && p->has_memory && (p->stat.state == 'T' || p->stat.state == 't');
}

/* Any member counts, but one at a time: the brief stops of many must not add up to a long one. */
static pid_t find_suspended(const process_tree *tree, pid_t earlier)
{
    if (earlier)
        return is_suspended(process_tree_find(tree, earlier)) ? earlier : 0;
    PL_EACH (member, tree->members)
        if (is_suspended(member))
            return member->pid;
    return 0;
}

const tree_state *process_meter_find(process_meter *meter)
{
    process_tree *tree = &meter->tree;
    tree_state *state = &meter->state;
    bool found = process_tree_refresh(tree);
    const process *largest = process_tree_largest(tree);
    state->root_gone = found && tree->scope != TREE_SUPERVISED && !tree->roots.count;
    meter->suspended_pid = find_suspended(tree, meter->suspended_pid);
    state->suspended = meter->suspended_pid != 0;
    state->only_wrappers = tree->scope == TREE_SUPERVISED && wrappers_are_alone(tree);
    state->relayed_pid = tree->scope == TREE_SUPERVISED ? wrappers_relayed_reader(tree) : 0;
    state->largest_pid = found && largest && !state->root_gone ? largest->pid : 0;
    state->largest_bytes = largest ? (double)largest->anonymous_bytes : 0;
    state->processes = tree->members.count;
    state->private_bytes = NAN;
    state->with_memory.count = 0;
    PL_EACH (member, tree->members)
        if (member->has_memory)
            PL_PUSH(state->with_memory, member->pid);
    return state;
}

/* Often at first, since the limits depend on which process grows. */
static void read_limits(process_meter *meter, const process *largest, double time_s)
{
    system_limits found = limits_of(&meter->tree, largest, "/sys/fs/cgroup");
    series_limit *limits = meter->state.limits;
    limits[0] = (series_limit){ "process/private", found.memory.name, found.memory.value };
    limits[1] = (series_limit){ "process/fds", found.fds.name, found.fds.value };
    limits[2] = (series_limit){ "process/mappings", found.mappings.name, found.mappings.value };
    meter->limits_due_s = time_s + fmin(LIMITS_EVERY_S, time_s / 2 + 0.05);
}

void process_meter_read(process_meter *meter, const meter_request *request, pl_measures *measures,
                        pl_strings *blind_spots)
{
    tree_state *state = &meter->state;
    const process *largest = process_tree_find(&meter->tree, state->largest_pid);
    const char *earlier_executable = state->executable;
    state->private_bytes = process_series_read(meter->series, &meter->tree, request, measures);
    state->executable = process_series_executable(meter->series);
    bool due = request->time_s >= meter->limits_due_s || state->executable != earlier_executable;
    if (due)
        read_limits(meter, largest, request->time_s);
    if (due || fmax(state->private_bytes, largest->anonymous_bytes) >
                   MUCH_OF_THE_MACHINE * state->machine.total_bytes)
        state->machine = limits_machine_memory(&meter->tree);
    if (!largest->executable && !meter->reported_closed_process) {
        meter->reported_closed_process = true;
        PL_PUSH(*blind_spots,
                pl_format("Process %d is closed to this user, so its mappings, shared-memory "
                          "objects and lazily freed pages were not seen.",
                          largest->pid));
    }
}

char *process_program_name(int pid, pl_error *err)
{
    process_tree tree;
    if (!process_tree_open(&tree, "/proc", pid, TREE_ROOT_ALONE, err))
        return NULL;
    const char *executable = process_tree_find(&tree, pid)->executable;
    char *name = executable ? pl_strdup(pl_file_name(executable)) : pl_format("pid-%d", pid);
    process_tree_close(&tree);
    return name;
}

double machine_oom_kills(void)
{
    process_meter *meter = process_meter_open(0, TREE_SUPERVISED, &(pl_error){ 0 });
    if (!meter)
        return NAN;
    double kills = meter->state.machine.oom_kills;
    process_meter_close(meter);
    return kills;
}
