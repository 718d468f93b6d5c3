#include "daemon/sampling/sampler.h"

#include <math.h>
#include <string.h>

#include "probes/process/linux/process_series.h"
#include "store/model/script.h"

/* The share of a core for each kind of expensive file. Beyond a few sessions, they divide it. */
#define CPU_SHARE 0.001
#define SESSIONS_AT_FULL_SHARE 8.0
#define LIMITS_EVERY_S 30.0
#define MUCH_OF_THE_MACHINE 0.25

typedef struct {
    char *name;
    pl_measure measure;
    bool current;
} gauge;

struct sampler {
    sampler_options options;
    uv_work_t work;
    PL_LIST(sample_request) waiting;
    PL_LIST(gauge) gauges;
    bool working, glancing;
    void (*closed)(void *context);
    double oom_kills; /* the machine's, a little while ago */
    system_limits recorded_limits;

    /* The worker's, while it works. */
    sample_request request;
    sample taken;
    double cpu_share;
    process_tree tree;
    process_series *meter;
    pl_measures measures;
    pl_strings blind_spots;
    system_limits limits;
    double limits_at_s;
    const char *limits_of; /* the executable that was the main one then */
    bool told_of_closed_process;
};

static size_t open_samplers;

static void read_heaps(sampler *s, meter_request *request)
{
    PL_LIST(heap_process) processes = { 0 };
    PL_EACH (member, s->tree.members)
        if (member->has_memory)
            PL_PUSH(processes, (heap_process){ member->pid, member->stat.start_ticks });
    heap_overhead own = { 0 };
    heap_probe_read(s->options.probe, processes.items, processes.count, &s->measures, &own);
    free(processes.items);
    s->taken.probed = own.probed_processes;
    request->own_private_bytes = own.private_bytes;
    request->own_shared_bytes = own.shared_bytes;
    request->own_virtual_bytes = own.virtual_bytes;
    request->own_mappings = own.mappings;
    request->own_fds = own.fds;
}

static void read_series(sampler *s)
{
    meter_request request = { s->taken.time_s, s->request.ends_cycle, s->cpu_share, 0, 0, 0, 0, 0 };
    if (s->options.probe)
        read_heaps(s, &request);
    s->taken.private_bytes = process_series_read(s->meter, &s->tree, &request, &s->measures);
    s->taken.executable = process_series_executable(s->meter);
    if (!s->options.probe)
        return;
    if (!isnan(s->taken.private_bytes))
        heap_probe_explain(s->options.probe, s->taken.private_bytes, &s->measures);
    heap_probe_blind_spots(s->options.probe, &s->blind_spots);
}

static void read_surroundings(sampler *s, const process *largest)
{
    /* Often at first, since the limits depend on which process grows. */
    double period_s = fmin(LIMITS_EVERY_S, s->limits_at_s / 2 + 0.05);
    bool due = s->taken.time_s >= s->limits_at_s + period_s || s->taken.executable != s->limits_of;
    if (due) {
        s->limits = limits_of(&s->tree, largest, "/sys/fs/cgroup");
        s->limits_at_s = s->taken.time_s;
        s->limits_of = s->taken.executable;
    }
    if (due || s->taken.private_bytes > MUCH_OF_THE_MACHINE * s->taken.machine.total_bytes)
        s->taken.machine = limits_machine_memory(&s->tree);
    if (!largest->executable && !s->told_of_closed_process) {
        s->told_of_closed_process = true;
        PL_PUSH(s->blind_spots,
                pl_format("Process %d is closed to this user, so its mappings, shared-memory "
                          "objects and lazily freed pages were not seen.",
                          largest->pid));
    }
}

static void take_snapshot(sampler *s)
{
    const sample_request *request = &s->request;
    bool mid_cycle = request->cycle != PL_NO_CYCLE && !request->ends_cycle;
    int32_t finished = mid_cycle ? request->cycle - 1 : request->cycle;
    snapshots_take(s->options.snapshots,
                   &(snapshot_request){ s->taken.time_s, finished > 0 ? finished : PL_NO_CYCLE,
                                        request->label, request->snapshot == SNAPSHOT_LAST });
    if (request->series)
        s->taken.largest_stacks = snapshots_largest(s->options.snapshots, request->series);
}

static void take(uv_work_t *work)
{
    sampler *s = work->data;
    s->measures.count = 0;
    s->taken = (sample){ .request = &s->request,
                         .time_s = run_clock_elapsed_s(&s->options.start),
                         .measures = &s->measures,
                         .private_bytes = NAN,
                         .machine = s->taken.machine };
    if (!process_tree_refresh(&s->tree))
        return;
    const process *root = process_tree_find(&s->tree, s->options.root);
    const process *largest = process_tree_largest(&s->tree);
    s->taken.root_gone = s->options.scope != TREE_SUPERVISED && (!root || !root->has_memory);
    if (!largest || s->taken.root_gone)
        return;
    s->taken.processes = s->tree.members.count;
    s->taken.largest_pid = largest->pid;
    read_series(s);
    read_surroundings(s, largest);
    if (s->request.snapshot != SNAPSHOT_NEVER)
        take_snapshot(s);
}

static void record_limit(sampler *s, const char *series, system_limit limit, system_limit *recorded)
{
    if (limit.name && limit.value != recorded->value)
        store_record_limit(s->options.recorder, series, limit.value, limit.name);
    *recorded = limit;
}

static void record(sampler *s)
{
    const sample_request *request = &s->request;
    store_recorder *recorder = s->options.recorder;
    PL_EACH (known, s->gauges) {
        if (known->current)
            PL_PUSH(s->measures, known->measure);
        known->current &= request->cycle != PL_NO_CYCLE && !request->ends_cycle;
    }
    store_record_reading(recorder, s->taken.time_s, request->cycle, request->ends_cycle,
                         &s->measures);
    PL_EACH (sentence, s->blind_spots)
        store_record_event(recorder, s->taken.time_s, PL_EVENT_BLIND_SPOT, *sentence);
    pl_strings_clear(&s->blind_spots);
    record_limit(s, "process/private", s->limits.memory, &s->recorded_limits.memory);
    record_limit(s, "process/fds", s->limits.fds, &s->recorded_limits.fds);
    record_limit(s, "process/mappings", s->limits.mappings, &s->recorded_limits.mappings);
    s->oom_kills = s->taken.machine.oom_kills;
}

static void work_on(sampler *s);

static void on_taken(uv_work_t *work, int status)
{
    (void)status;
    sampler *s = work->data;
    if (s->measures.count)
        record(s);
    s->options.sampled(s->options.context, &s->taken);
    free((char *)s->taken.largest_stacks);
    free((char *)s->request.label);
    free((char *)s->request.series);
    s->working = false;
    work_on(s);
}

static void finish(uv_work_t *work)
{
    sampler *s = work->data;
    if (s->options.snapshots)
        snapshots_finish(s->options.snapshots);
}

static void on_finished(uv_work_t *work, int status)
{
    (void)status;
    sampler *s = work->data;
    s->closed(s->options.context);
    PL_EACH (known, s->gauges)
        free(known->name);
    free(s->gauges.items);
    free(s->waiting.items);
    free(s->measures.items);
    pl_strings_clear(&s->blind_spots);
    process_series_free(s->meter);
    process_tree_close(&s->tree);
    free(s);
    open_samplers--;
}

static snapshot_wish grant(const sampler *s, snapshot_wish wish, bool ends_cycle)
{
    snapshots *keeper = s->options.snapshots;
    double time_s = run_clock_elapsed_s(&s->options.start);
    if (!keeper || (wish == SNAPSHOT_IF_DUE && !snapshots_due(keeper, time_s, ends_cycle)))
        return SNAPSHOT_NEVER;
    return wish;
}

static void work_on(sampler *s)
{
    if (s->working || (!s->waiting.count && !s->closed))
        return;
    s->working = true;
    if (!s->waiting.count) {
        uv_queue_work(s->options.loop, &s->work, finish, on_finished);
        return;
    }
    s->request = s->waiting.items[0];
    memmove(s->waiting.items, s->waiting.items + 1, --s->waiting.count * sizeof s->request);
    s->request.snapshot = grant(s, s->request.snapshot, s->request.ends_cycle);
    s->cpu_share = CPU_SHARE * fmin(1, SESSIONS_AT_FULL_SHARE / (double)open_samplers);
    uv_queue_work(s->options.loop, &s->work, take, on_taken);
}

sampler *sampler_open(const sampler_options *options, pl_error *err)
{
    sampler *s = PL_NEW(sampler);
    if (!process_tree_open(&s->tree, "/proc", options->root, options->scope, err)) {
        free(s);
        return NULL;
    }
    s->options = *options;
    s->work.data = s;
    s->meter = process_series_new();
    s->limits_at_s = -(double)INFINITY;
    s->taken.machine = limits_machine_memory(&s->tree);
    s->oom_kills = s->taken.machine.oom_kills;
    open_samplers++;
    return s;
}

void sampler_request(sampler *s, const sample_request *request)
{
    sample_request copy = *request;
    copy.label = pl_strdup(request->label);
    copy.series = pl_strdup(request->series);
    PL_PUSH(s->waiting, copy);
    work_on(s);
}

static void glance(uv_work_t *work)
{
    sampler *s = work->data;
    snapshots_take(s->options.snapshots,
                   &(snapshot_request){ .time_s = run_clock_elapsed_s(&s->options.start),
                                        .cycle = PL_NO_CYCLE });
}

static void on_glanced(uv_work_t *work, int status)
{
    (void)status;
    sampler *s = work->data;
    s->working = s->glancing = false;
    work_on(s);
}

void sampler_glance(sampler *s)
{
    if (s->working || grant(s, SNAPSHOT_IF_DUE, false) == SNAPSHOT_NEVER)
        return;
    s->working = s->glancing = true;
    uv_queue_work(s->options.loop, &s->work, glance, on_glanced);
}

size_t sampler_backlog(const sampler *s)
{
    return s->waiting.count + (s->working && !s->glancing);
}

void sampler_set_gauge(sampler *s, const char *name, double value, pl_unit unit, bool decides)
{
    static const char group[] = "gauge/";
    gauge *found = NULL;
    PL_EACH (known, s->gauges)
        if (!strcmp(known->name + strlen(group), name))
            found = known;
    if (!found && s->gauges.count < PL_MOST_GAUGES) {
        PL_PUSH(s->gauges, (gauge){ .name = pl_format("%s%s", group, name) });
        found = &PL_LAST(s->gauges);
    }
    if (found) {
        found->measure = (pl_measure){ found->name, unit, decides, unit == PL_UNIT_COUNT, value };
        found->current = true;
    }
}

bool sampler_saw_oom_kill(sampler *s)
{
    process_tree fresh; /* the worker may be using ours */
    if (!process_tree_open(&fresh, "/proc", 0, TREE_SUPERVISED, &(pl_error){ 0 }))
        return false;
    double kills = limits_machine_memory(&fresh).oom_kills;
    process_tree_close(&fresh);
    return kills > s->oom_kills;
}

void sampler_close(sampler *s, void (*closed)(void *context))
{
    s->closed = closed;
    work_on(s);
}
