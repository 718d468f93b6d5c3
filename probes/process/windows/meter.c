/* Wine answers several of these questions with 0. Such a figure is had another way, or is a gap. */
#include "probes/process/meter.h"

#include <math.h>
#include <string.h>

#include "probes/process/windows/address_space.h"
#include "probes/process/windows/process_tree.h"
#include "store/base/os/system.h"
#include "store/base/text.h"

/* Walks are paced by the clock on the wall: under Wine, most of one is waiting for the target. */
#define WALK_SHARE_AT_CYCLE_END 0.1
#define QUICK_WALK_S 0.02 /* a cycle's end is always worth this much */
/* However slow walks are, the cycles between two are at most this share of all so far. It is
 * smaller while what only walks can see is growing. */
#define CYCLE_SHARE 0.25
#define CYCLE_SHARE_IF_GROWING 0.03
#define GUI_OBJECT_QUOTA 10000 /* of each kind, in each process */
enum { MAX_EXECUTABLES = 32 };

typedef struct {
    char *path, *series;
    double bytes, lifetime_sum;
} executable;

struct process_meter {
    process_tree tree;
    tree_state state;
    double walked_at_s, walk_cost_s;
    double cycles, walked_at_cycle;
    address_space peak; /* of walks; its private bytes are the untouched ones */
    bool is_growing;
    PL_LIST(executable) executables;
    bool has_gui_objects, reported_closed_process, reported_gui_objects;
};

typedef struct {
    double private_bytes, shared_bytes, resident_bytes, handles, threads, gdi, user;
    double mappings, untouched_bytes;
} totals;

static machine_memory read_machine_memory(void)
{
    MEMORYSTATUSEX status = { .dwLength = sizeof status };
    GlobalMemoryStatusEx(&status);
    /* Commit is what the target is measured in, and what runs out. */
    return (machine_memory){ (double)status.ullTotalPhys,
                             (double)PL_MIN(status.ullAvailPhys, status.ullAvailPageFile), NAN };
}

process_meter *process_meter_open(int root, tree_scope scope, pl_error *err)
{
    process_meter *meter = PL_NEW(process_meter);
    meter->tree.scope = scope;
    meter->state.machine = read_machine_memory();
    if (process_tree_add_root(&meter->tree, root, err))
        return meter;
    process_meter_close(meter);
    return NULL;
}

void process_meter_close(process_meter *meter)
{
    PL_EACH (known, meter->executables) {
        free(known->path);
        free(known->series);
    }
    free(meter->executables.items);
    process_tree_close(&meter->tree);
    free(meter->state.with_memory.items);
    free(meter);
}

void process_meter_add_root(process_meter *meter, int root)
{
    process_tree_add_root(&meter->tree, root, &(pl_error){ 0 }); /* it may have ended */
}

void process_meter_exclude(process_meter *meter, int pid)
{
    process_tree_exclude(&meter->tree, pid);
}

const tree_state *process_meter_find(process_meter *meter)
{
    tree_state *state = &meter->state;
    bool found = process_tree_refresh(&meter->tree), has_root = false;
    const tree_member *largest = NULL;
    state->with_memory.count = 0;
    PL_EACH (member, meter->tree.members) {
        if (member->is_helper)
            continue;
        PL_PUSH(state->with_memory, (int)member->id);
        has_root |= member->is_root;
        if (!largest || member->private_bytes > largest->private_bytes)
            largest = member;
    }
    state->processes = state->with_memory.count;
    state->root_gone = found && meter->tree.scope != TREE_SUPERVISED && !has_root;
    state->largest_pid = found && largest && !state->root_gone ? (int)largest->id : 0;
    state->largest_bytes = largest ? (double)largest->private_bytes : 0;
    state->suspended = largest && largest->suspended;
    state->private_bytes = NAN;
    return state;
}

static void charge_executable(process_meter *meter, const char *path, double bytes)
{
    executable *found = NULL;
    PL_EACH (known, meter->executables)
        if (!strcasecmp(pl_file_name(known->path), pl_file_name(path)))
            found = known;
    if (!found && meter->executables.count < MAX_EXECUTABLES) {
        PL_PUSH(meter->executables,
                (executable){ pl_strdup(path), pl_format("executable/%s", pl_file_name(path)), NAN,
                              0 });
        found = &PL_LAST(meter->executables);
    }
    if (found && !isnan(bytes)) {
        found->bytes = fmax(found->bytes, 0) + bytes;
        found->lifetime_sum += bytes;
    }
}

/* Under Wine each slot of the table is tried. Its list of all handles would be quicker, but asking
 * for that while some process is starting crashes its server. */
static double handles_of(const tree_member *member, bool may_search)
{
    DWORD count = 0;
    GetProcessHandleCount(member->handle, &count);
    HANDLE source =
        !count && may_search ? OpenProcess(PROCESS_DUP_HANDLE, FALSE, member->id) : NULL;
    for (ULONG slot = 1; source && slot <= member->handle_slots; slot++) {
        HANDLE copy;
        if (DuplicateHandle(source, ULongToHandle(4 * slot), GetCurrentProcess(), &copy, 0, FALSE,
                            0))
            count += CloseHandle(copy) != 0;
    }
    win32_close(source);
    return count ? count : NAN;
}

static void add_member(process_meter *meter, tree_member *member, bool walking, totals *sum)
{
    bool needed = member->only_touched && !member->walked;
    address_space walked = member->readable && (walking || needed)
                               ? address_space_of(member->handle)
                               : (address_space){ NAN, NAN, NAN };
    if (member->only_touched && !isnan(walked.private_bytes)) {
        member->walked = true;
        member->untouched_bytes = walked.private_bytes - member->private_bytes;
    }
    double private_bytes = member->only_touched && !member->walked
                               ? NAN
                               : member->private_bytes + member->untouched_bytes;
    sum->private_bytes += private_bytes;
    sum->shared_bytes += walked.shared_bytes;
    sum->mappings += walked.mappings;
    sum->untouched_bytes += member->untouched_bytes;
    sum->resident_bytes += member->resident_bytes ? member->resident_bytes : NAN;
    sum->threads += member->threads;
    sum->gdi += GetGuiResources(member->handle, GR_GDIOBJECTS);
    sum->user += GetGuiResources(member->handle, GR_USEROBJECTS);
    if (member->program)
        charge_executable(meter, member->program, private_bytes);
}

static void add(pl_measures *measures, const char *name, pl_unit unit, bool decides, double value)
{
    if (!isnan(value))
        PL_PUSH(*measures,
                (pl_measure){ name, unit, decides, unit == PL_UNIT_COUNT, round(fmax(value, 0)) });
}

/* scale takes the probe's memory out of each in proportion, so that they add up to the total. */
static void add_executables(process_meter *meter, double scale, pl_measures *measures)
{
    const executable *main = NULL;
    PL_EACH (known, meter->executables) {
        if (meter->executables.count > 1)
            add(measures, known->series, PL_UNIT_BYTES, false, known->bytes * scale);
        known->bytes = NAN;
        if (!main || known->lifetime_sum > main->lifetime_sum)
            main = known;
    }
    meter->state.executable = main ? main->path : NULL;
}

static void read_limits(tree_state *state)
{
    state->machine = read_machine_memory();
    state->limits[0] =
        (series_limit){ "process/private", "the machine's memory", state->machine.total_bytes };
    state->limits[1] = (series_limit){ "process/gdi", "the quota of a process", GUI_OBJECT_QUOTA };
    state->limits[2] = (series_limit){ "process/user", "the quota of a process", GUI_OBJECT_QUOTA };
}

static bool is_walk_due(const process_meter *meter, const meter_request *request)
{
    double share = request->ends_cycle ? WALK_SHARE_AT_CYCLE_END : request->cpu_share;
    double most_cycles = meter->cycles * (meter->is_growing ? CYCLE_SHARE_IF_GROWING : CYCLE_SHARE);
    bool overdue = meter->cycles - meter->walked_at_cycle > most_cycles;
    return request->without_gaps ||
           (request->ends_cycle && (meter->walk_cost_s < QUICK_WALK_S || overdue)) ||
           share * (request->time_s - meter->walked_at_s) >= meter->walk_cost_s;
}

static void note_walk_at_cycle_end(process_meter *meter, const totals *sum)
{
    address_space before = meter->peak;
    meter->peak = (address_space){ fmax(before.private_bytes, sum->untouched_bytes),
                                   fmax(before.shared_bytes, sum->shared_bytes),
                                   fmax(before.mappings, sum->mappings) };
    meter->is_growing = meter->peak.private_bytes > before.private_bytes ||
                        meter->peak.shared_bytes > before.shared_bytes ||
                        meter->peak.mappings > before.mappings;
    meter->walked_at_cycle = meter->cycles;
}

void process_meter_read(process_meter *meter, const meter_request *request, pl_measures *measures,
                        pl_strings *blind_spots)
{
    tree_state *state = &meter->state;
    meter->cycles += request->ends_cycle;
    bool walking = is_walk_due(meter, request);
    double start_s = os_time_s(OS_CLOCK_AWAKE);
    totals sum = { 0 };
    PL_EACH (member, meter->tree.members) {
        if (member->is_helper)
            continue;
        add_member(meter, member, walking, &sum);
        sum.handles += handles_of(member, walking || request->ends_cycle);
        if (member->only_touched && member->readable && !meter->reported_gui_objects) {
            meter->reported_gui_objects = true;
            pl_strings_add(blind_spots, "Wine does not count GDI and USER objects, so a leak of "
                                        "those would not have been seen.");
        }
        if (!member->readable && !meter->reported_closed_process) {
            meter->reported_closed_process = true;
            PL_PUSH(*blind_spots, pl_format("Process %lu is closed to this user, so its shared "
                                            "memory was not seen.",
                                            member->id));
        }
    }
    if (walking) {
        meter->walked_at_s = request->time_s;
        meter->walk_cost_s = os_time_s(OS_CLOCK_AWAKE) - start_s;
    }
    if (walking && request->ends_cycle)
        note_walk_at_cycle_end(meter, &sum);
    meter->has_gui_objects |= sum.gdi + sum.user > 0;

    const probe_overhead *own = &request->overhead;
    state->private_bytes = sum.private_bytes - own->private_bytes;
    add(measures, "process/private", PL_UNIT_BYTES, true, state->private_bytes);
    add(measures, "process/shared", PL_UNIT_BYTES, true, sum.shared_bytes - own->shared_bytes);
    add(measures, "process/handles", PL_UNIT_COUNT, true, sum.handles);
    add(measures, "process/threads", PL_UNIT_COUNT, true, sum.threads);
    add(measures, "process/mappings", PL_UNIT_COUNT, true, sum.mappings - own->mappings);
    add(measures, "process/children", PL_UNIT_COUNT, true, (double)state->processes - 1);
    add(measures, "process/gdi", PL_UNIT_COUNT, true, meter->has_gui_objects ? sum.gdi : NAN);
    add(measures, "process/user", PL_UNIT_COUNT, true, meter->has_gui_objects ? sum.user : NAN);
    add(measures, "process/rss", PL_UNIT_BYTES, false, sum.resident_bytes);
    add_executables(meter, state->private_bytes / sum.private_bytes, measures);
    read_limits(state);
}

char *process_program_name(int pid, pl_error *err)
{
    process_tree tree = { .scope = TREE_ROOT_ALONE };
    char *name = NULL;
    if (process_tree_add_root(&tree, pid, err)) {
        const char *program = tree.members.items[0].program;
        name = program ? pl_strdup(pl_file_name(program)) : pl_format("pid-%d", pid);
    }
    process_tree_close(&tree);
    return name;
}

/* Windows kills nothing for lack of memory: an allocation fails instead. */
bool process_is_utility(const char *program)
{
    (void)program;
    return false;
}

size_t process_unread_input(int pid)
{
    (void)pid;
    return 0;
}

double machine_oom_kills(void)
{
    return NAN;
}
