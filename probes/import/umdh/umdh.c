/* A series of UMDH logs into per-heap series and a profile. Only three logs' blocks are in memory
 * at a time: the last, which every other is compared with, the current one, and the one before. */
#include "probes/import/umdh/umdh.h"
#include "probes/import/parse/unicode.h"
#include "probes/import/recording/sequence.h"
#include "store/base/text.h"

/* Cohorts grow with the square of the snapshots, so a long series keeps them for only some. */
#define MAX_CENSUSES 16
#define MAX_SNAPSHOTS 1000
#define DIFFERENT_PROCESSES "snapshots of different processes cannot be compared"

typedef struct {
    importer *imp;
    sequence logs;
    input_list comparisons;
    frame_table traces;
    heap_table heaps;
    umdh_snapshot last;
    size_t reused;
} umdh_series;

typedef struct {
    double wall_s;    /* or NAN */
    char machine[64]; /* or empty */
    double pid;       /* or 0 */
} umdh_header;

static umdh_header read_header(const char *head)
{
    umdh_header header = { .wall_s = NAN };
    const regex_span *g =
        regex_search("Logtime (?=(?:.*Machine=(\\S{1,63}))?)(?=(?:.*PID=\\h*(\\d{1,15}))?)", head);
    if (!g)
        return header;
    if (g[1].start)
        memcpy(header.machine, g[1].start, pl_text_fit(g[1].start, PL_MIN(g[1].size, 63)));
    header.pid = span_number(g[2]);
    const char *time = g->start + g->size;
    timestamp s;
    if (timestamp_scan(&time, &s) && s.order)
        header.wall_s = timestamp_seconds(&s, s.order);
    return header;
}

static bool is_comparison(const char *head)
{
    return regex_search(UMDH_CHANGE, head) ||
           (strstr(head, "// Each log entry has the following syntax") &&
            !strstr(head, "Logtime "));
}

static bool sort_out_files(umdh_series *u, const input_list *files, pl_error *err)
{
    umdh_header first = { 0 };
    const pl_input *first_in = NULL;
    PL_EACH (in, *files) {
        if (!pl_input_resume(*in, err))
            return false;
        umdh_header header = read_header(pl_input_head(*in));
        bool compares = is_comparison(pl_input_head(*in));
        pl_input_suspend(*in);
        if (compares)
            PL_PUSH(u->comparisons, *in);
        else
            PL_PUSH(u->logs, (sequence_item){ *in, .wall_s = header.wall_s });
        if (compares || !header.pid)
            continue;
        first = first_in ? first : header;
        first_in = first_in ? first_in : *in;
        if (header.pid != first.pid || !name_matches(header.machine, first.machine, false))
            return pl_fail(
                err, "%s is of PID %.0f on %s, but %s of PID %.0f on %s; " DIFFERENT_PROCESSES,
                pl_input_name(first_in), first.pid, first.machine, pl_input_name(*in), header.pid,
                header.machine);
    }
    if (first_in) {
        u->imp->recording->run.host = pl_text_line(first.machine);
        importer_note(u->imp, "The logs are of PID %.0f on %s.", first.pid, first.machine);
    }
    if (!u->logs.count && u->comparisons.count > 1)
        return pl_fail(err, "these are all UMDH comparisons; give one alone, or the snapshots too");
    return u->logs.count <= MAX_SNAPSHOTS ||
           pl_fail(err, "more than %d UMDH logs, the limit", MAX_SNAPSHOTS);
}

static bool read_log(umdh_series *u, size_t place, umdh_snapshot *snapshot, pl_error *err)
{
    pl_input *in = u->logs.items[place].in;
    bool ok =
        pl_input_resume(in, err) && umdh_read_snapshot(in, &u->traces, &u->heaps, snapshot, err);
    pl_input_suspend(in);
    return ok;
}

static void record_heaps(umdh_series *u, uint32_t place, const umdh_snapshot *snapshot)
{
    for (size_t heap = 0; heap < u->heaps.list.count; heap++) {
        heap_history *h = &u->heaps.list.items[heap];
        while (h->readings.count <= place)
            readings_add(&h->readings, u->logs.items[h->readings.count].time_s, 0);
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
    PL_EACH (h, u->heaps.list)
        if (h->missing_from && u->logs.count > 2 && h->logs_with_blocks + 1 == u->logs.count)
            return pl_fail(
                err,
                "%s seems cut short: it lacks %s, which every other log has; leave this log out",
                pl_input_name(u->logs.items[h->missing_from].in), h->name);
    return true;
}

static void record_traces(umdh_series *u, uint32_t place, const umdh_snapshot *snapshot)
{
    PL_EACH (stack, u->traces.profile->stacks) {
        size_t trace = stack - u->traces.profile->stacks.items;
        trace_total total =
            trace < snapshot->traces.count ? snapshot->traces.items[trace] : (trace_total){ 0 };
        pl_stack_set_usage(stack, (pl_usage){ place, total.bytes, total.blocks });
        if (total.blocks || !stack->heap)
            pl_replace(&stack->heap, u->heaps.list.items[total.heap].name);
        /* Traces that the last log lacks share nothing with it, and keep an empty list. */
        if (!snapshot->aggregated && snapshot != &u->last && trace < u->last.traces.count)
            PL_PUSH(stack->shared_with_last, 0);
    }
}

static bool record_ages(umdh_series *u, uint32_t place, umdh_snapshot *snapshot,
                        const block_list *before, pl_error *err)
{
    pl_profile *profile = u->traces.profile;
    const sequence_item *log = &u->logs.items[place];
    size_t stride = (u->logs.count + MAX_CENSUSES - 1) / MAX_CENSUSES;
    PL_PUSH(profile->epochs,
            (pl_epoch){ .from_s = log[place ? -1 : 0].time_s, .to_s = log->time_s });
    size_t kept = blocks_inherit_ages(&snapshot->blocks, before, place, &u->reused);
    if ((u->logs.count - 1 - place) % stride == 0)
        blocks_take_census(&snapshot->blocks, place, profile);
    if (snapshot != &u->last)
        blocks_count_shared(&snapshot->blocks, &u->last.blocks, profile);
    /* A copy would read as a pause in every leak. */
    bool is_copy = kept && kept == before->count && kept == snapshot->blocks.count &&
                   log->wall_s == log[-1].wall_s;
    return !is_copy || u->imp->options->interval_s ||
           pl_fail(
               err,
               "%s has the time and the blocks of %s; leave a copy out, or else give --interval",
               pl_input_name(log->in), pl_input_name(log[-1].in));
}

static bool check_fits_last(const umdh_series *u, uint32_t place, const umdh_snapshot *snapshot,
                            pl_error *err)
{
    const char *name = pl_input_name(u->logs.items[place].in),
               *last = pl_input_name(PL_LAST(u->logs).in);
    if (snapshot->aggregated != u->last.aggregated)
        return pl_fail(err, "%s and %s are in different syntaxes, so of different versions of UMDH",
                       name, last);
    /* A process keeps its first heap to the end, so this shows what a reused PID hides. */
    for (size_t heap = 0; heap < PL_MIN(snapshot->heaps.count, u->last.heaps.count); heap++)
        if (snapshot->heaps.items[heap].listed && u->last.heaps.items[heap].listed)
            return true;
    return pl_fail(err, "%s and %s have no heap in common; " DIFFERENT_PROCESSES, name, last);
}

static bool read_logs(umdh_series *u, pl_error *err)
{
    size_t count = u->logs.count;
    PL_AUTO block_list before = { 0 };
    if (!read_log(u, count - 1, &u->last, err))
        return false;
    for (uint32_t place = 0; place < count; place++) {
        PL_AUTO_OF(umdh_snapshot) current = { 0 };
        umdh_snapshot *snapshot = place + 1 < count ? &current : &u->last;
        if ((snapshot == &current && !read_log(u, place, snapshot, err)) ||
            !check_fits_last(u, place, snapshot, err))
            return false;
        record_heaps(u, place, snapshot);
        record_traces(u, place, snapshot);
        if (!snapshot->aggregated && !record_ages(u, place, snapshot, &before, err))
            return false;
        free(before.items);
        before = current.blocks;
        current.blocks.items = NULL;
    }
    return true;
}

static void note_what_was_read(const umdh_series *u)
{
    importer *imp = u->imp;
    importer_note(imp, "Read %zu UMDH log%s with %s traces; the last, %s, has %s blocks.",
                  u->logs.count, u->logs.count > 1 ? "s" : "",
                  pl_count((double)u->traces.profile->stacks.count).text,
                  PL_LAST(imp->recording->profile.snapshots).label,
                  pl_count((double)u->last.block_count).text);
    if (u->last.aggregated)
        importer_note(
            imp, "The logs are in the old syntax, without addresses, so only growth is judged.");
    if (u->reused)
        importer_note(
            imp,
            "Address reuse: %s times an address came back with another size or trace, and "
            "was counted as a new block.",
            pl_count((double)u->reused).text);
    if (!u->last.aggregated && !u->comparisons.count)
        importer_note(imp, "Frames are module+offset. For names, also give the comparison that "
                           "'umdh FIRST LAST > names.txt' writes.");
}

static bool read_series(umdh_series *u, pl_error *err)
{
    if (!sequence_order(&u->logs, u->imp, "snapshot", false, err) || !read_logs(u, err) ||
        !check_no_heap_is_lost(u, err))
        return false;
    u->imp->recording->profile.ages_estimated = !u->last.aggregated;
    PL_EACH (h, u->heaps.list)
        if (h->logs_with_blocks ||
            (!u->imp->recording->series.count && h == &PL_LAST(u->heaps.list)))
            importer_add_series(u->imp, h->name, &h->readings, true);
    note_what_was_read(u);
    return true;
}

bool umdh_read(importer *imp, const input_list *files, pl_error *err)
{
    umdh_series u = { imp, .traces.profile = &imp->recording->profile };
    bool ok = sort_out_files(&u, files, err) && (!u.logs.count || read_series(&u, err));
    PL_EACH (in, u.comparisons)
        ok = ok && umdh_read_comparison(imp, *in, &u.traces, err);
    PL_EACH (heap, u.heaps.list) {
        free(heap->name);
        free(heap->readings.items);
    }
    free(u.heaps.list.items);
    free(u.logs.items);
    free(u.comparisons.items);
    pl_index_clear(&u.heaps.addresses);
    umdh_snapshot_clear(&u.last);
    frame_table_clear(&u.traces);
    return ok;
}
