/* A series of UMDH logs into per-heap series and a profile. Only three logs' blocks are in memory
 * at a time: the last, which every other is compared with, the one being read, and the one before.
 */
#include <inttypes.h>
#include <string.h>

#include "probes/import/parse/unicode.h"
#include "probes/import/recording/formats.h"
#include "probes/import/recording/sequence.h"
#include "probes/import/umdh/comparison.h"
#include "probes/import/umdh/snapshot.h"
#include "store/base/text.h"

/* Cohorts grow with the square of the snapshots, so a long series keeps them for only some. */
#define MAX_CENSUSES 16
#define MAX_SNAPSHOTS 1000

bool umdh_recognise(const char *head)
{
    return strstr(head, "UMDH: ") || strstr(head, " by BackTrace") ||
           strstr(head, " by: BackTrace") || strstr(head, "Start of data for heap @") ||
           strstr(head, "// Loaded modules:") || strstr(head, "_NT_SYMBOL_PATH") ||
           strstr(head, "// Debug library initialized") || umdh_is_comparison(head);
}

typedef struct {
    pl_readings readings;
    size_t logs_with_blocks;
    uint32_t missing_from; /* the latest log that lacks it */
} heap_history;

typedef struct {
    importer *imp;
    sequence logs;
    input_list comparisons;
    trace_table traces;
    heap_table heaps;
    umdh_snapshot last;
    PL_LIST(heap_history) by_heap;
    PL_LIST(trace_total) latest_totals; /* by trace */
    bool aggregated;
    size_t reused;
} umdh_series;

static bool check_same_process(const umdh_header *a, const pl_input *a_in, const umdh_header *b,
                               const pl_input *b_in, pl_error *err)
{
    if (a->pid == b->pid && name_matches(a->machine, b->machine, false))
        return true;
    return pl_fail(err,
                   "%s is of PID %" PRId64 " on %s, but %s of PID %" PRId64
                   " on %s; snapshots of different processes cannot be compared",
                   pl_input_name(a_in), a->pid, a->machine, pl_input_name(b_in), b->pid,
                   b->machine);
}

static bool sort_out_files(umdh_series *u, const input_list *files, pl_error *err)
{
    umdh_header first = { 0 };
    const pl_input *first_in = NULL;
    PL_EACH (in, *files) {
        if (!pl_input_resume(*in, err))
            return false;
        umdh_header header = umdh_read_header(pl_input_head(*in));
        bool compares = umdh_is_comparison(pl_input_head(*in));
        pl_input_suspend(*in);
        if (compares) {
            PL_PUSH(u->comparisons, *in);
            continue;
        }
        PL_PUSH(u->logs, (sequence_item){ *in, .wall_s = header.wall_s });
        if (!header.pid)
            continue;
        if (!first_in) {
            first = header;
            first_in = *in;
        }
        if (!check_same_process(&first, first_in, &header, *in, err))
            return false;
    }
    if (first_in) {
        u->imp->recording->run.host = pl_text_line(first.machine);
        importer_note(u->imp, "The logs are of PID %" PRId64 " on %s.", first.pid, first.machine);
    }
    return u->logs.count <= MAX_SNAPSHOTS ||
           pl_fail(err, "more than %d UMDH logs, the limit", MAX_SNAPSHOTS);
}

static bool read_log(umdh_series *u, size_t place, umdh_snapshot *snapshot, pl_error *err)
{
    pl_input *in = u->logs.items[place].in;
    bool ok =
        pl_input_resume(in, err) && umdh_read_snapshot(in, &u->traces, &u->heaps, snapshot, err);
    pl_input_suspend(in);
    u->aggregated |= snapshot->aggregated;
    return ok;
}

static void record_heaps(umdh_series *u, uint32_t place, const umdh_snapshot *snapshot)
{
    while (u->by_heap.count < u->heaps.addresses.count)
        PL_PUSH(u->by_heap, (heap_history){ 0 });
    for (size_t heap = 0; heap < u->by_heap.count; heap++) {
        heap_history *h = &u->by_heap.items[heap];
        while (h->readings.count <= place)
            PL_PUSH(h->readings,
                    (pl_reading){ u->logs.items[h->readings.count].time_s, 0, PL_NO_CYCLE, false });
        if (heap >= snapshot->heaps.count || !snapshot->heaps.items[heap].listed) {
            h->missing_from = place;
            continue;
        }
        PL_LAST(h->readings).value = (double)snapshot->heaps.items[heap].bytes;
        h->logs_with_blocks += PL_LAST(h->readings).value > 0;
    }
}

/* A log that is cut between two heaps looks whole, and would read as mass freeing. */
static bool check_no_heap_is_lost(const umdh_series *u, pl_error *err)
{
    for (size_t heap = 0; heap < u->by_heap.count; heap++) {
        const heap_history *h = &u->by_heap.items[heap];
        if (h->missing_from && u->logs.count > 2 && h->logs_with_blocks + 1 == u->logs.count)
            return pl_fail(err,
                           "%s seems cut short: it lacks heap %" PRIX64
                           ", which every other log has; leave this log out",
                           pl_input_name(u->logs.items[h->missing_from].in),
                           u->heaps.addresses.items[heap]);
    }
    return true;
}

static void record_traces(umdh_series *u, uint32_t place, const umdh_snapshot *snapshot)
{
    pl_profile *profile = &u->imp->recording->profile;
    for (size_t trace = 0; trace < profile->stacks.count; trace++) {
        trace_total total =
            trace < snapshot->traces.count ? snapshot->traces.items[trace] : (trace_total){ 0 };
        pl_stack_set_usage(&profile->stacks.items[trace],
                           (pl_usage){ place, total.bytes, total.blocks });
        if (trace >= u->latest_totals.count)
            PL_PUSH(u->latest_totals, total);
        else if (total.blocks)
            u->latest_totals.items[trace] = total;
    }
}

/* Traces that the last log lacks share nothing with it, and keep an empty list. */
static void record_shared(umdh_series *u, const umdh_snapshot *snapshot)
{
    pl_profile *profile = &u->imp->recording->profile;
    int64_t *shared = pl_alloc(profile->stacks.count, sizeof *shared);
    blocks_count_shared(&snapshot->blocks, &u->last.blocks, shared);
    for (size_t trace = 0; trace < u->last.traces.count; trace++)
        PL_PUSH(profile->stacks.items[trace].shared_with_last, shared[trace]);
    free(shared);
}

static void record_ages(umdh_series *u, uint32_t place, umdh_snapshot *snapshot,
                        const block_list *before)
{
    pl_profile *profile = &u->imp->recording->profile;
    const sequence_item *log = &u->logs.items[place];
    size_t stride = (u->logs.count + MAX_CENSUSES - 1) / MAX_CENSUSES;
    PL_PUSH(profile->epochs,
            (pl_epoch){ .from_s = log[place ? -1 : 0].time_s, .to_s = log->time_s });
    u->reused += blocks_inherit_ages(&snapshot->blocks, before, place);
    if ((u->logs.count - 1 - place) % stride == 0)
        blocks_take_census(&snapshot->blocks, place, profile);
    if (snapshot != &u->last)
        record_shared(u, snapshot);
}

/* A process keeps its first heap until it exits, so this shows what a reused or missing PID hides.
 */
static bool share_a_heap(const umdh_snapshot *a, const umdh_snapshot *b)
{
    for (size_t heap = 0; heap < a->heaps.count && heap < b->heaps.count; heap++)
        if (a->heaps.items[heap].listed && b->heaps.items[heap].listed)
            return true;
    return false;
}

static bool check_fits_last(const umdh_series *u, uint32_t place, const umdh_snapshot *snapshot,
                            pl_error *err)
{
    const char *name = pl_input_name(u->logs.items[place].in),
               *last = pl_input_name(PL_LAST(u->logs).in);
    if (snapshot->aggregated != u->last.aggregated)
        return pl_fail(err, "%s and %s are in different syntaxes, so of different versions of UMDH",
                       name, last);
    return share_a_heap(snapshot, &u->last) ||
           pl_fail(err,
                   "%s and %s have no heap in common; snapshots of different processes cannot be "
                   "compared",
                   name, last);
}

/* A copy would read as a pause in every leak. */
static bool check_no_copy(const umdh_series *u, uint32_t place, const umdh_snapshot *snapshot,
                          const umdh_snapshot *before, pl_error *err)
{
    const sequence_item *log = &u->logs.items[place];
    if (!place || log->wall_s != log[-1].wall_s || u->imp->options->interval_s ||
        !snapshot->blocks.count || !blocks_are_same(&snapshot->blocks, &before->blocks))
        return true;
    return pl_fail(
        err, "%s has the time and the blocks of %s; leave a copy out, or else give --interval",
        pl_input_name(log->in), pl_input_name(log[-1].in));
}

static bool read_logs(umdh_series *u, pl_error *err)
{
    size_t count = u->logs.count;
    umdh_snapshot before = { 0 }, current = { 0 };
    bool ok = read_log(u, count - 1, &u->last, err);
    for (uint32_t place = 0; ok && place < count; place++) {
        umdh_snapshot *snapshot = place + 1 < count ? &current : &u->last;
        ok = (snapshot == &u->last || read_log(u, place, snapshot, err)) &&
             check_fits_last(u, place, snapshot, err) &&
             check_no_copy(u, place, snapshot, &before, err);
        if (!ok)
            break;
        record_heaps(u, place, snapshot);
        record_traces(u, place, snapshot);
        if (!snapshot->aggregated)
            record_ages(u, place, snapshot, &before.blocks);
        umdh_snapshot_clear(&before);
        before = current;
        current = (umdh_snapshot){ 0 };
    }
    umdh_snapshot_clear(&before);
    umdh_snapshot_clear(&current);
    return ok;
}

static char *heap_name(const umdh_series *u, size_t heap)
{
    uint64_t address = u->heaps.addresses.items[heap];
    return address ? pl_format("heap %" PRIX64, address) : pl_strdup("heap");
}

static void add_series(umdh_series *u)
{
    pl_recording *recording = u->imp->recording;
    for (size_t heap = 0; heap < u->by_heap.count; heap++) {
        heap_history *h = &u->by_heap.items[heap];
        if (!h->logs_with_blocks && (recording->series.count || heap + 1 < u->by_heap.count))
            continue;
        char *name = heap_name(u, heap);
        pl_series *series = importer_add_series(u->imp, name);
        series->exact = true;
        series->readings = h->readings;
        h->readings = (pl_readings){ 0 };
        free(name);
    }
    for (size_t trace = 0; trace < u->latest_totals.count; trace++)
        recording->profile.stacks.items[trace].heap =
            heap_name(u, u->latest_totals.items[trace].heap);
}

static void note_what_was_read(const umdh_series *u)
{
    importer *imp = u->imp;
    importer_note(imp, "Read %zu UMDH log%s with %s traces; the last, %s, has %s blocks.",
                  u->logs.count, u->logs.count > 1 ? "s" : "",
                  pl_count((double)u->latest_totals.count).text,
                  PL_LAST(imp->recording->profile.snapshots).label,
                  pl_count((double)u->last.block_count).text);
    if (u->logs.count < 4)
        importer_note(imp, "So few snapshots cannot tell a leak from warm-up: take four or more.");
    if (u->aggregated)
        importer_note(
            imp, "The logs are in the old syntax, without addresses, so only growth is judged.");
    if (u->reused)
        importer_note(
            imp,
            "Address reuse: %s times an address came back with another size or trace, and "
            "was counted as a new block.",
            pl_count((double)u->reused).text);
    if (!u->aggregated && !u->comparisons.count)
        importer_note(imp, "Frames are module+offset. For names, also give the comparison that "
                           "'umdh FIRST LAST > names.txt' writes.");
}

static bool read_series(umdh_series *u, pl_error *err)
{
    if (!sequence_order(&u->logs, u->imp, "snapshot", false, err) || !read_logs(u, err) ||
        !check_no_heap_is_lost(u, err))
        return false;
    u->imp->recording->profile.ages_estimated = !u->aggregated;
    add_series(u);
    note_what_was_read(u);
    PL_EACH (in, u->comparisons) {
        if (!pl_input_resume(*in, err) || !umdh_take_names(u->imp, *in, &u->traces, err))
            return false;
        pl_input_suspend(*in);
    }
    return true;
}

bool umdh_read(importer *imp, const input_list *files, pl_error *err)
{
    umdh_series u = { imp, .traces.frames.profile = &imp->recording->profile };
    bool ok = sort_out_files(&u, files, err);
    if (ok && u.logs.count)
        ok = read_series(&u, err);
    else if (ok && u.comparisons.count == 1)
        ok = pl_input_resume(*u.comparisons.items, err) &&
             umdh_read_comparison(imp, *u.comparisons.items, &u.traces, err);
    else if (ok)
        ok = pl_fail(err, "these are all UMDH comparisons; give one alone, or the snapshots too");
    PL_EACH (heap, u.by_heap)
        free(heap->readings.items);
    free(u.by_heap.items);
    free(u.latest_totals.items);
    free(u.logs.items);
    free(u.comparisons.items);
    free(u.heaps.addresses.items);
    pl_index_clear(&u.heaps.index);
    umdh_snapshot_clear(&u.last);
    traces_clear(&u.traces);
    return ok;
}
