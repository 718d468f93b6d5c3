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

typedef struct {
    sampled_role parts;
    _Atomic double private_limit_bytes;
    _Atomic bool without_gaps;
    double recorded_limits[METER_LIMITS];
    int64_t asked_at_reading; /* the runtimes, for a collection */
} role_sampler;

struct sampler {
    sampler_options options;
    work_queue *queue;
    size_t backlog;
    PL_LIST(script_gauge) gauges;
    void (*closed)(void *context);
    double oom_kills; /* the machine's, a little while ago */
    role_sampler *roles[SAMPLER_MAX_ROLES];
    _Atomic size_t role_count;
};

typedef struct {
    sampler *sampler;
    sample taken;
    pl_strings blind_spots[SAMPLER_MAX_ROLES];
    runtimes_answers answers[SAMPLER_MAX_ROLES];
} sample_task;

static _Atomic size_t open_samplers;

static double run_time_s(const sampler *s)
{
    return os_time_s(OS_CLOCK_AWAKE) - s->options.start_s;
}

static void read_series(const role_sampler *r, const sample *whole, role_sample *taken,
                        pl_strings *blind_spots)
{
    heap_probe *probe = r->parts.probe;
    meter_request request = {
        .time_s = whole->time_s,
        .ends_cycle = whole->request.ends_cycle,
        .cpu_share = CPU_SHARE * fmin(1, SESSIONS_AT_FULL_SHARE / (double)open_samplers),
        .private_limit_bytes = r->private_limit_bytes,
        .without_gaps = r->without_gaps,
    };
    heap_probe_read(probe, &taken->tree->with_memory, &taken->measures, &request.overhead);
    taken->probed = request.overhead.processes;
    process_meter_read(r->parts.meter, &request, &taken->measures, blind_spots);
    if (!isnan(taken->tree->private_bytes))
        heap_probe_explain(probe, taken->tree->private_bytes, &taken->measures);
    heap_probe_blind_spots(probe, blind_spots);
}

static void take_snapshot(const sampled_role *parts, sample *taken)
{
    const sample_request *request = &taken->request;
    bool mid_cycle = request->cycle != PL_NO_CYCLE && !request->ends_cycle;
    int32_t finished = mid_cycle ? request->cycle - 1 : request->cycle;
    snapshots_take(parts->snapshots,
                   &(snapshot_request){ taken->time_s, finished > 0 ? finished : PL_NO_CYCLE,
                                        request->label, request->snapshot == SNAPSHOT_LAST,
                                        request->snapshot == SNAPSHOT_WITH_HOLDERS,
                                        parts->runtimes });
}

/* First, so that the other readings come after any collection. */
static void read_runtimes(sample_task *task, size_t number)
{
    const sampled_role *parts = &task->sampler->roles[number]->parts;
    const sample_request *asked = &task->taken.request;
    role_sample *taken = &task->taken.roles[number];
    runtimes_request request = {
        &taken->tree->with_memory, heap_probe_has_stacks(parts->probe) ? parts->probe : NULL,
        task->taken.time_s,        asked->cycle,
        asked->ends_cycle,         asked->snapshot == SNAPSHOT_LAST
    };
    task->answers[number] =
        runtimes_read(parts->runtimes, &request, &taken->measures, &task->blind_spots[number]);
}

static void take_role(sample_task *task, size_t number)
{
    const role_sampler *r = task->sampler->roles[number];
    snapshots *stacks = r->parts.snapshots;
    sample *taken = &task->taken;
    const sample_request *request = &taken->request;
    snapshot_mode mode = request->snapshot;
    if (mode == SNAPSHOT_IF_DUE && !snapshots_due(stacks, taken->time_s, request->ends_cycle))
        mode = SNAPSHOT_NEVER;
    taken->roles[number].tree = process_meter_find(r->parts.meter);
    if (!taken->roles[number].tree->largest_pid)
        return;
    read_runtimes(task, number);
    read_series(r, taken, &taken->roles[number], &task->blind_spots[number]);
    if (mode == SNAPSHOT_NEVER)
        return;
    take_snapshot(&r->parts, taken);
    if (request->series && request->role == number)
        taken->largest_stacks = snapshots_largest(stacks, request->series);
}

static void take(void *context)
{
    sample_task *task = context;
    task->taken.time_s = run_time_s(task->sampler);
    for (size_t i = 0; i < task->taken.role_count; i++)
        take_role(task, i);
}

static void add_gauges(sampler *s, const sample_request *request, pl_measures *measures)
{
    PL_EACH (gauge, s->gauges) {
        if (gauge->current)
            PL_PUSH(*measures, gauge->measure);
        gauge->current &= request->cycle != PL_NO_CYCLE && !request->ends_cycle;
    }
}

static void record(sample_task *task, size_t number)
{
    sampler *s = task->sampler;
    role_sampler *r = s->roles[number];
    sample *whole = &task->taken;
    role_sample *taken = &whole->roles[number];
    store_recorder *recorder = r->parts.recorder;
    if (!number)
        add_gauges(s, &whole->request, &taken->measures);
    s->options.recording(s->options.context, number, &taken->measures);
    store_record_reading(recorder, whole->time_s, whole->request.cycle, whole->request.ends_cycle,
                         &taken->measures);
    const runtimes_answers *answers = &task->answers[number];
    store_amend_reading(recorder, r->asked_at_reading, whole->time_s, &answers->late);
    if (answers->asked)
        r->asked_at_reading = store_recorder_latest_reading(recorder);
    PL_EACH (measure, answers->late) /* for budgets and the status */
        PL_PUSH(taken->measures, *measure);
    PL_EACH (text, task->blind_spots[number]) {
        PL_AUTO char *named = pl_format("%s: %s", r->parts.name, *text);
        store_record_event(recorder, whole->time_s, PL_EVENT_BLIND_SPOT,
                           s->role_count > 1 ? named : *text);
    }
    for (size_t i = 0; i < METER_LIMITS; i++) {
        const series_limit *limit = &taken->tree->limits[i];
        if (limit->name && limit->value != r->recorded_limits[i])
            store_record_limit(recorder, limit->series, limit->value, limit->name);
        r->recorded_limits[i] = limit->value;
    }
}

static void finish_snapshots(void *context)
{
    sampler *s = context;
    for (size_t i = 0; i < s->role_count; i++)
        snapshots_finish(s->roles[i]->parts.snapshots);
}

static void on_finished(void *context)
{
    PL_AUTO sampler *s = context;
    s->closed(s->options.context);
    PL_EACH (gauge, s->gauges)
        free(gauge->name);
    free(s->gauges.items);
    for (size_t i = 0; i < s->role_count; i++) {
        process_meter_close(s->roles[i]->parts.meter);
        free(s->roles[i]);
    }
    work_queue_close(s->queue);
    open_samplers--;
}

static void on_taken(void *context)
{
    PL_AUTO sample_task *task = context;
    sampler *s = task->sampler;
    sample *taken = &task->taken;
    for (size_t i = 0; i < taken->role_count; i++)
        if (taken->roles[i].measures.count) {
            record(task, i);
            s->oom_kills = fmax(s->oom_kills, taken->roles[i].tree->machine.oom_kills);
        }
    s->options.sampled(s->options.context, taken);
    s->backlog--;
    for (size_t i = 0; i < taken->role_count; i++) {
        free(taken->roles[i].measures.items);
        free(task->answers[i].late.items);
        pl_strings_clear(&task->blind_spots[i]);
    }
    free(taken->largest_stacks);
    free((char *)taken->request.label);
    free((char *)taken->request.series);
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

void sampler_add_role(sampler *s, const sampled_role *added)
{
    s->roles[s->role_count] = pl_copy(&(role_sampler){ .parts = *added }, sizeof(role_sampler));
    s->role_count++;
}

typedef struct {
    process_meter *meter;
    int root;
} root_task;

static void add_root(void *context)
{
    const root_task *task = context;
    process_meter_add_root(task->meter, task->root);
}

void sampler_add_root(sampler *s, size_t role, int root)
{
    work_queue_push(s->queue, add_root, free,
                    pl_copy(&(root_task){ s->roles[role]->parts.meter, root }, sizeof(root_task)));
}

void sampler_set_limits(sampler *s, size_t role, double private_limit_bytes, bool without_gaps)
{
    s->roles[role]->private_limit_bytes = private_limit_bytes;
    s->roles[role]->without_gaps = without_gaps;
}

void sampler_request(sampler *s, const sample_request *request)
{
    sample_task *task = PL_NEW(sample_task);
    *task = (sample_task){ .sampler = s, .taken = { *request, .role_count = s->role_count } };
    task->taken.request.label = pl_strdup(request->label);
    task->taken.request.series = pl_strdup(request->series);
    s->backlog++;
    work_queue_push(s->queue, take, on_taken, task);
}

size_t sampler_backlog(const sampler *s)
{
    return s->backlog;
}

static void take_snapshots_alone(void *context)
{
    sampler *s = context;
    for (size_t i = 0; i < s->role_count; i++)
        if (snapshots_due(s->roles[i]->parts.snapshots, run_time_s(s), false))
            snapshots_take(s->roles[i]->parts.snapshots,
                           &(snapshot_request){ .time_s = run_time_s(s), .cycle = PL_NO_CYCLE });
}

void sampler_offer_snapshot(sampler *s)
{
    if (!work_queue_length(s->queue))
        work_queue_push(s->queue, take_snapshots_alone, NULL, s);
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
