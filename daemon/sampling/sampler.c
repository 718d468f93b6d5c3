#include "daemon/sampling/sampler.h"

#include <math.h>
#include <string.h>

#include "store/base/os/system.h"
#include "store/base/work/queue.h"
#include "store/model/script.h"

/* The share of a core for each kind of expensive reading. Beyond a few sessions, they divide it. */
#define CPU_SHARE 0.001
#define SESSIONS_AT_FULL_SHARE 8.0

typedef struct {
    char *name;
    pl_measure measure;
    bool current;
} script_gauge;

struct sampler {
    sampler_options options;
    work_queue *queue;
    size_t backlog;
    PL_LIST(script_gauge) gauges;
    void (*closed)(void *context);
    double oom_kills; /* the machine's, a little while ago */
    double recorded_limits[METER_LIMITS];
};

typedef struct {
    sampler *sampler;
    sample taken;
    pl_strings blind_spots;
} sample_task;

static _Atomic size_t open_samplers;

static double run_time_s(const sampler *s)
{
    return os_time_s(OS_CLOCK_AWAKE) - s->options.start_s;
}

static void read_series(const sampler_options *options, sample *taken, pl_strings *blind_spots)
{
    meter_request request = {
        .time_s = taken->time_s,
        .ends_cycle = taken->request.ends_cycle,
        .cpu_share = CPU_SHARE * fmin(1, SESSIONS_AT_FULL_SHARE / (double)open_samplers),
    };
    if (options->probe)
        heap_probe_read(options->probe, &taken->tree->with_memory, &taken->measures,
                        &request.overhead);
    taken->probed = request.overhead.processes;
    process_meter_read(options->meter, &request, &taken->measures, blind_spots);
    if (!options->probe)
        return;
    if (!isnan(taken->tree->private_bytes))
        heap_probe_explain(options->probe, taken->tree->private_bytes, &taken->measures);
    heap_probe_blind_spots(options->probe, blind_spots);
}

static void take_snapshot(snapshots *series, sample *taken)
{
    const sample_request *request = &taken->request;
    bool mid_cycle = request->cycle != PL_NO_CYCLE && !request->ends_cycle;
    int32_t finished = mid_cycle ? request->cycle - 1 : request->cycle;
    snapshots_take(series,
                   &(snapshot_request){ taken->time_s, finished > 0 ? finished : PL_NO_CYCLE,
                                        request->label, request->snapshot == SNAPSHOT_LAST });
    if (request->series)
        taken->largest_stacks = snapshots_largest(series, request->series);
}

static void take(void *context)
{
    sample_task *task = context;
    const sampler_options *options = &task->sampler->options;
    sample *taken = &task->taken;
    taken->time_s = run_time_s(task->sampler);
    snapshot_mode mode = options->snapshots ? taken->request.snapshot : SNAPSHOT_NEVER;
    if (mode == SNAPSHOT_IF_DUE &&
        !snapshots_due(options->snapshots, taken->time_s, taken->request.ends_cycle))
        mode = SNAPSHOT_NEVER;
    taken->tree = process_meter_find(options->meter);
    if (!taken->tree->largest_pid)
        return;
    read_series(options, taken, &task->blind_spots);
    if (mode != SNAPSHOT_NEVER)
        take_snapshot(options->snapshots, taken);
}

static void record(sampler *s, sample *taken, const pl_strings *blind_spots)
{
    const sample_request *request = &taken->request;
    store_recorder *recorder = s->options.recorder;
    PL_EACH (gauge, s->gauges) {
        if (gauge->current)
            PL_PUSH(taken->measures, gauge->measure);
        gauge->current &= request->cycle != PL_NO_CYCLE && !request->ends_cycle;
    }
    store_record_reading(recorder, taken->time_s, request->cycle, request->ends_cycle,
                         &taken->measures);
    PL_EACH (text, *blind_spots)
        store_record_event(recorder, taken->time_s, PL_EVENT_BLIND_SPOT, *text);
    for (size_t i = 0; i < METER_LIMITS; i++) {
        const series_limit *limit = &taken->tree->limits[i];
        if (limit->name && limit->value != s->recorded_limits[i])
            store_record_limit(recorder, limit->series, limit->value, limit->name);
        s->recorded_limits[i] = limit->value;
    }
    s->oom_kills = taken->tree->machine.oom_kills;
}

static void finish_snapshots(void *context)
{
    sampler *s = context;
    if (s->options.snapshots)
        snapshots_finish(s->options.snapshots);
}

static void on_finished(void *context)
{
    sampler *s = context;
    s->closed(s->options.context);
    PL_EACH (gauge, s->gauges)
        free(gauge->name);
    free(s->gauges.items);
    process_meter_close(s->options.meter);
    work_queue_close(s->queue);
    free(s);
    open_samplers--;
}

static void on_taken(void *context)
{
    sample_task *task = context;
    sampler *s = task->sampler;
    sample *taken = &task->taken;
    if (taken->measures.count)
        record(s, taken, &task->blind_spots);
    s->options.sampled(s->options.context, taken);
    s->backlog--;
    free(taken->measures.items);
    free(taken->largest_stacks);
    free((char *)taken->request.label);
    free((char *)taken->request.series);
    pl_strings_clear(&task->blind_spots);
    free(task);
}

sampler *sampler_open(const sampler_options *options)
{
    sampler *s = PL_NEW(sampler);
    s->options = *options;
    s->queue = work_queue_open(options->loop, false);
    s->oom_kills = machine_oom_kills();
    open_samplers++;
    return s;
}

void sampler_request(sampler *s, const sample_request *request)
{
    sample_task *task = PL_NEW(sample_task);
    *task = (sample_task){ .sampler = s, .taken.request = *request };
    task->taken.request.label = pl_strdup(request->label);
    task->taken.request.series = pl_strdup(request->series);
    s->backlog++;
    work_queue_push(s->queue, take, on_taken, task);
}

size_t sampler_backlog(const sampler *s)
{
    return s->backlog;
}

static void take_snapshot_alone(void *context)
{
    sampler *s = context;
    snapshots_take(s->options.snapshots,
                   &(snapshot_request){ .time_s = run_time_s(s), .cycle = PL_NO_CYCLE });
}

void sampler_offer_snapshot(sampler *s)
{
    if (!work_queue_length(s->queue) && snapshots_due(s->options.snapshots, run_time_s(s), false))
        work_queue_push(s->queue, take_snapshot_alone, NULL, s);
}

void sampler_set_gauge(sampler *s, const char *name, double value, pl_unit unit, bool decides)
{
    static const char family[] = "gauge/";
    script_gauge *found = NULL;
    PL_EACH (gauge, s->gauges)
        if (!strcmp(gauge->name + strlen(family), name))
            found = gauge;
    if (!found && s->gauges.count < PL_MAX_GAUGES) {
        PL_PUSH(s->gauges, (script_gauge){ .name = pl_format("%s%s", family, name) });
        found = &PL_LAST(s->gauges);
    }
    if (found) {
        found->measure = (pl_measure){ found->name, unit, decides, unit == PL_UNIT_COUNT, value };
        found->current = true;
    }
}

bool sampler_saw_oom_kill(const sampler *s)
{
    return machine_oom_kills() > s->oom_kills;
}

void sampler_close(sampler *s, void (*closed)(void *context))
{
    s->closed = closed;
    work_queue_push(s->queue, finish_snapshots, on_finished, s);
}
