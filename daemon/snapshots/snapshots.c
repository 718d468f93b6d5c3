#include "daemon/snapshots/snapshots.h"

#include <math.h>
#include <string.h>
#include <uv.h>

#include "daemon/snapshots/block_list.h"
#include "daemon/snapshots/epochs.h"
#include "daemon/snapshots/plan.h"
#include "daemon/snapshots/symbol_queue.h"
#include "probes/holders/holders.h"
#include "report/text/names.h"
#include "store/model/frames.h"
#include "store/sqlite/marks.h"

enum { MAX_COHORTS = 100000, LARGEST_NAMED = 3 };

static const double ROW_COST_S = 4e-6; /* to write a row, and later to thin it away */

/* Stacks and modules keep the probe's numbers. */
struct snapshots {
    heap_probe *probe;
    store_recorder *recorder;
    symbol_queue *symbols;

    uv_mutex_t lock; /* for these four, which the loop's thread uses too */
    snapshot_plan plan;
    epoch_table epochs;
    double latest_s;    /* the run's clock, as last given */
    uint64_t latest_ns; /* and ours at that moment */

    pl_index locations;
    uint32_t module_count, stack_count;
    heap_usages held; /* at the latest snapshot */
    heap_usages first_held;
    double mark_limit_bytes;
    bool marks_at_end;
    int32_t marked_cycle;
    double census_coverage;
    int32_t cycle;
    bool took_last, clock_stopped;
};

snapshots *snapshots_open(heap_probe *probe, store_recorder *recorder, double window_s)
{
    snapshots *s = PL_NEW(snapshots);
    *s = (snapshots){ .probe = probe, .recorder = recorder, .cycle = PL_NO_CYCLE };
    s->plan.window_s = window_s;
    s->symbols = symbol_queue_open(recorder);
    uv_mutex_init(&s->lock);
    snapshots_set_context(s, 0, NULL, NULL);
    return s;
}

void snapshots_close(snapshots *s)
{
    if (!s)
        return;
    symbol_queue_close(s->symbols);
    uv_mutex_destroy(&s->lock);
    plan_clear(&s->plan);
    epochs_clear(&s->epochs);
    pl_index_clear(&s->locations);
    free(s->held.items);
    free(s->first_held.items);
    free(s);
}

void snapshots_set_marking(snapshots *s, double limit_bytes, bool at_end)
{
    s->mark_limit_bytes = limit_bytes;
    s->marks_at_end = at_end;
}

double snapshots_period_s(double planned_s)
{
    const double shortest_s = 0.02, unplanned_s = 0.1;
    return planned_s > 0 ? fmax(planned_s / PLAN_SNAPSHOTS, shortest_s) : unplanned_s;
}

static void lock_at(snapshots *s, double time_s)
{
    uv_mutex_lock(&s->lock);
    s->latest_s = time_s;
    s->latest_ns = uv_hrtime();
}

void snapshots_set_context(snapshots *s, double time_s, const char *level, const char *phase)
{
    lock_at(s, time_s);
    heap_probe_set_epoch(s->probe, epochs_set_context(&s->epochs, level, phase));
    uv_mutex_unlock(&s->lock);
}

bool snapshots_due(snapshots *s, double time_s, bool ends_cycle)
{
    lock_at(s, time_s);
    if (ends_cycle && !s->plan.counts_cycles) {
        plan_count_cycles(&s->plan);
        s->epochs.tick = 0;
    }
    heap_probe_tick(s->probe);
    bool due = plan_snapshot_due(&s->plan, time_s);
    if (plan_period_over(&s->plan, s->epochs.tick, s->epochs.from_s, time_s))
        heap_probe_set_epoch(s->probe, epochs_begin_period(&s->epochs, s->plan.ticks, time_s));
    uv_mutex_unlock(&s->lock);
    return due;
}

/* A script's frame comes with its names. */
static pl_location location_of(const heap_probe *probe, heap_frame frame)
{
    const pl_frame *script = heap_probe_script_frame(probe, frame);
    pl_location location = { .module = frame.module, .offset = script ? 0 : frame.offset };
    if (script)
        PL_PUSH(location.frames, (pl_frame){ pl_strdup(script->function), pl_strdup(script->file),
                                             script->line, false });
    return location;
}

/* Adds one of the probe's stacks to a profile, with those of its locations that are not in `known`
 * and the modules from *module_count on that it needs. */
static void add_stack(heap_probe *probe, uint32_t number, pl_profile *profile, pl_index *known,
                      uint32_t *module_count)
{
    heap_stack from;
    heap_probe_stack(probe, number, &from);
    pl_stack stack = { .heap = pl_strdup(from.heap) };
    PL_RESERVE(stack.locations, from.depth);
    for (const heap_frame *frame = from.frames; frame < from.frames + from.depth; frame++) {
        while (frame->module != PL_NONE && *module_count <= frame->module) {
            heap_module module = heap_probe_module(probe, (*module_count)++);
            PL_PUSH(profile->modules, (pl_module){ .path = pl_strdup(module.path),
                                                   .build_id = pl_strdup(module.build_id) });
        }
        uint64_t key[] = { frame->module, frame->offset };
        size_t count = known->entries.count;
        PL_PUSH(stack.locations, pl_index_add(known, key, sizeof key));
        if (PL_LAST(stack.locations) == count)
            PL_PUSH(profile->locations, location_of(probe, *frame));
    }
    PL_PUSH(profile->stacks, stack);
}

static void add_stacks_up_to(snapshots *s, store_snapshot *batch, uint32_t last)
{
    while (last != PL_NONE && s->stack_count <= last)
        add_stack(s->probe, s->stack_count++, &batch->added, &s->locations, &s->module_count);
}

/* Both lists are in order of their stacks. */
static void add_changes(snapshots *s, store_snapshot *batch)
{
    heap_usages now = { 0 };
    heap_probe_usage(s->probe, &now);
    size_t old = 0;
    for (size_t i = 0; i <= now.count; i++) {
        heap_usage is = i < now.count ? now.items[i] : (heap_usage){ .stack = PL_NONE },
                   was = { 0 };
        for (; old < s->held.count && s->held.items[old].stack < is.stack; old++)
            PL_PUSH(batch->changes, (store_holding){ .stack = s->held.items[old].stack });
        if (old < s->held.count && s->held.items[old].stack == is.stack)
            was = s->held.items[old++];
        if (is.bytes != was.bytes || is.blocks != was.blocks)
            PL_PUSH(batch->changes, (store_holding){ is.stack, 0, is.bytes, is.blocks });
    }
    add_stacks_up_to(s, batch, heap_probe_stack_count(s->probe) - 1);
    free(s->held.items);
    s->held = now;
}

static void add_types(snapshots *s, store_snapshot *batch)
{
    PL_AUTO heap_numbers retyped = { 0 };
    heap_probe_retyped_stacks(s->probe, &retyped);
    PL_EACH (number, retyped) {
        heap_stack stack;
        heap_probe_stack(s->probe, *number, &stack);
        PL_PUSH(batch->types, (store_stack_type){ *number, pl_strdup(stack.type) });
    }
}

static void add_heaps(snapshots *s, store_snapshot *batch)
{
    PL_AUTO heap_statistics_list heaps = { 0 };
    heap_probe_statistics(s->probe, &heaps);
    PL_EACH (h, heaps)
        PL_PUSH(batch->added.heaps,
                (pl_heap){ pl_strdup(h->name), h->custom, h->bytes, h->blocks, h->peak_bytes,
                           h->allocations, h->frees, h->unmatched_frees, h->late_frees });
}

static void add_worker_growth(snapshots *s, store_snapshot *batch, double time_s)
{
    PL_AUTO heap_worker_growths changed = { 0 };
    heap_probe_worker_growth(s->probe, &changed);
    PL_EACH (sum, changed) {
        sum->growth.until_s = time_s;
        PL_PUSH(batch->workers, (store_worker_growth){ sum->stack, sum->growth });
    }
}

/* Appends the cohorts of the stacks that hold at least this much. */
static void add_cohorts(const heap_cohorts *cohorts, int64_t least_bytes, store_holdings *out)
{
    for (size_t start = 0, end = 0; start < cohorts->count; start = end) {
        int64_t bytes = 0;
        while (end < cohorts->count && cohorts->items[end].stack == cohorts->items[start].stack)
            bytes += cohorts->items[end++].bytes;
        for (const heap_cohort *c = cohorts->items + start;
             bytes >= least_bytes && c < cohorts->items + end; c++)
            PL_PUSH(*out, (store_holding){ c->stack, c->epoch, c->bytes, c->blocks });
    }
}

/* A census that missed a process must not take the place of one that saw it. */
static bool add_census(snapshots *s, store_snapshot *batch, bool last)
{
    PL_AUTO heap_cohorts cohorts = { 0 };
    bool complete = heap_probe_census(s->probe, &cohorts);
    double listed = 0, counted = 1;
    PL_EACH (cohort, cohorts)
        listed += (double)cohort->blocks;
    PL_EACH (usage, s->held)
        counted += (double)usage->blocks;
    bool usable = cohorts.count && (complete || !s->census_coverage ||
                                    (!last && listed / counted >= 0.9 * s->census_coverage));
    if (usable) {
        s->census_coverage = listed / counted;
        add_stacks_up_to(s, batch, PL_LAST(cohorts).stack);
        add_cohorts(&cohorts, 0, &batch->cohorts);
    }
    for (int64_t least_bytes = 64; batch->cohorts.count > MAX_COHORTS; least_bytes *= 2) {
        batch->cohorts.count = 0;
        add_cohorts(&cohorts, least_bytes, &batch->cohorts);
    }
    return usable;
}

static pl_pacer start_timing(double time_s)
{
    pl_pacer pacer = { 0 };
    pl_pacer_begin(&pacer, time_s, 1);
    return pacer;
}

static void charge(snapshots *s, plan_cost *cost, pl_pacer pacer, size_t rows)
{
    pl_pacer_end(&pacer);
    pacer.cost_s += (double)rows * ROW_COST_S;
    uv_mutex_lock(&s->lock);
    *cost = (plan_cost){ pacer, cost->spent_s + pacer.cost_s };
    uv_mutex_unlock(&s->lock);
}

/* Without that there is no suspect. Both lists are in order of their stacks. */
static bool has_grown(const snapshots *s)
{
    const heap_usage *first = s->first_held.items, *end = first + s->first_held.count;
    PL_EACH (now, s->held) {
        while (first < end && first->stack < now->stack)
            first++;
        if (first == end || first->stack != now->stack || first->bytes < now->bytes)
            return true;
    }
    return false;
}

static void mark_if_wanted(snapshots *s, const snapshot_request *request)
{
    if (!s->first_held.count)
        PL_EACH (usage, s->held)
            PL_PUSH(s->first_held, *usage);
    bool repeats = request->cycle > 0 && request->cycle == s->marked_cycle;
    if (!s->mark_limit_bytes ||
        !(request->marks || (request->last && s->marks_at_end && !repeats && has_grown(s))))
        return;
    s->marked_cycle = request->label ? PL_NO_CYCLE : request->cycle;
    holders_found found = holders_find(s->probe, s->mark_limit_bytes);
    if (request->runtimes)
        runtimes_find_holders(request->runtimes, s->probe, s->mark_limit_bytes, &found.marks);
    if (found.omission)
        store_record_event(s->recorder, request->time_s, PL_EVENT_BLIND_SPOT, found.omission);
    if (found.marks.count)
        store_record_marks(s->recorder, &found.marks);
    free(found.omission);
}

void snapshots_take(snapshots *s, const snapshot_request *request)
{
    if (s->took_last)
        return;
    store_snapshot batch = { .first_module = s->module_count,
                             .first_location = (uint32_t)s->locations.entries.count,
                             .first_stack = s->stack_count };
    pl_pacer timing = start_timing(request->time_s);
    add_changes(s, &batch);
    add_heaps(s, &batch);
    add_worker_growth(s, &batch, request->time_s);
    charge(s, &s->plan.snapshot_cost, timing, batch.changes.count);
    if (!s->stack_count)
        return pl_profile_clear(&batch.added); /* nothing has loaded the probe yet */

    uv_mutex_lock(&s->lock);
    bool census = !s->epochs.exhausted &&
                  (request->last || request->marks || plan_census_due(&s->plan, request->time_s));
    uv_mutex_unlock(&s->lock);
    if (census) {
        timing = start_timing(request->time_s);
        census = add_census(s, &batch, request->last);
        charge(s, &s->plan.census_cost, timing, batch.cohorts.count);
    }
    add_stacks_up_to(s, &batch, heap_probe_stack_count(s->probe) - 1);
    add_types(s, &batch);
    PL_PUSH(batch.added.snapshots,
            (pl_snapshot){ request->time_s, request->cycle, pl_strdup(request->label), census });
    uv_mutex_lock(&s->lock);
    batch.first_epoch = epochs_export(&s->epochs, request->time_s, &batch.added);
    plan_place(&s->plan, &batch);
    uv_mutex_unlock(&s->lock);
    symbol_queue_record(s->symbols, &batch);
    s->cycle = request->cycle;
    s->took_last = request->last;
    if (request->last) {
        store_blocks blocks = snapshots_list_blocks(s->probe, &s->held, request->time_s);
        store_record_blocks(s->recorder, &blocks);
    }
    mark_if_wanted(s, request);
}

void snapshots_stop_clock(snapshots *s, double time_s)
{
    lock_at(s, time_s);
    s->clock_stopped = true;
    uv_mutex_unlock(&s->lock);
}

/* What a target held when it crashed or began to exit can still be read. */
void snapshots_finish(snapshots *s)
{
    uv_mutex_lock(&s->lock);
    double since_s = s->clock_stopped ? 0 : (double)(uv_hrtime() - s->latest_ns) / 1e9;
    snapshot_request request = { .time_s = s->latest_s + since_s, .cycle = s->cycle, .last = true };
    if (s->cycle != PL_NO_CYCLE)
        request.cycle += (int32_t)(s->plan.ticks - PL_LAST(s->plan.kept).tick);
    uv_mutex_unlock(&s->lock);
    snapshots_take(s, &request);
    symbol_queue_close(s->symbols);
    s->symbols = NULL;
}

static int largest_first(const void *a, const void *b)
{
    return PL_ORDER(((const heap_usage *)b)->bytes, ((const heap_usage *)a)->bytes);
}

/* A heap's series has its own stacks; any other series may hold those of every heap. */
static heap_usages largest_of(snapshots *s, const char *series)
{
    const char *heap = pl_series_heap(series);
    heap_usages largest = { 0 };
    PL_EACH (usage, s->held) {
        heap_stack stack;
        heap_probe_stack(s->probe, usage->stack, &stack);
        if (usage->bytes > 0 &&
            (heap ? !strcmp(heap, stack.heap) : pl_heap_unit(stack.heap) == PL_UNIT_BYTES))
            PL_PUSH(largest, *usage);
    }
    PL_SORT(largest, largest_first);
    if (largest.count > LARGEST_NAMED)
        largest.count = LARGEST_NAMED;
    return largest;
}

char *snapshots_largest(snapshots *s, const char *series)
{
    PL_AUTO heap_usages largest = largest_of(s, series);
    pl_profile profile = { 0 };
    PL_AUTO_OF(pl_index) locations = { 0 };
    uint32_t module_count = 0;
    PL_EACH (usage, largest)
        add_stack(s->probe, usage->stack, &profile, &locations, &module_count);
    symbol_queue_resolve_now(s->symbols, &profile);

    pl_buffer text = { 0 };
    PL_AUTO pl_shown_frames frames = { 0 };
    for (size_t i = 0; i < largest.count; i++) {
        pl_stack_frames(&profile, &profile.stacks.items[i], &frames);
        PL_AUTO char *name =
            frames.count ? pl_frame_name(&frames.items[suspect_headline(&frames)]) : NULL;
        PL_AUTO char *brief = wording_place(name ? name : "unrecorded stacks", NULL);
        pl_buffer_printf(&text, "%s%s (%s)", i ? ", " : "", brief,
                         pl_bytes((double)largest.items[i].bytes).text);
    }
    pl_profile_clear(&profile);
    return text.bytes;
}
