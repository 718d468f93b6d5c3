/* One UMDH log, in either syntax: a line for each block, or one for each trace and size. */
#include "probes/import/umdh/umdh.h"

#include "probes/import/parse/scan.h"
#include "store/base/text.h"

#define SECOND_SNAPSHOT "a second snapshot starts here; give each in a file of its own"
#define MAX_BLOCKS 100000000
#define MAX_HEAPS 10000
#define MAX_BYTES ((int64_t)1 << 56)

typedef struct {
    pl_input *in;
    frame_table *traces;
    heap_table *heaps;
    umdh_snapshot *snapshot;
    uint32_t heap;         /* under way, or PL_NONE */
    size_t opened_at;      /* the line of the heap's start marker, until its end marker; else 0 */
    bool closed_a_heap;    /* so records outside the markers belong to some other listing */
    bool in_loader_output; /* the symbol loader's lines may go on, indented */
    uint32_t latest;       /* the trace of the latest record */
    uint32_t framed;       /* the trace that frames go to, or PL_NONE if it has its stack */
    int64_t bytes;
} snapshot_reader;

static bool enter_heap(snapshot_reader *r, uint64_t address, pl_error *err)
{
    r->heap = pl_index_add(&r->heaps->addresses, &address, sizeof address);
    if (r->heap == r->heaps->list.count)
        PL_PUSH(r->heaps->list, (heap_history){ .name = pl_format(address ? "heap %llX" : "heap",
                                                                  (unsigned long long)address) });
    while (r->snapshot->heaps.count <= r->heap)
        PL_PUSH(r->snapshot->heaps, (heap_total){ 0 });
    r->snapshot->heaps.items[r->heap].listed = true;
    return r->heap < MAX_HEAPS ||
           pl_input_fail(r->in, err, "more than %d heaps, the limit", MAX_HEAPS);
}

static bool count_record(snapshot_reader *r, uint32_t trace, uint64_t bytes, uint64_t blocks,
                         pl_error *err)
{
    umdh_snapshot *s = r->snapshot;
    if (r->heap == PL_NONE && !enter_heap(r, 0, err))
        return false;
    if (bytes > (uint64_t)(MAX_BYTES - r->bytes) || blocks > UINT32_MAX)
        return pl_input_fail(r->in, err, "the size is larger than any process");
    if (s->blocks.count >= MAX_BLOCKS || trace >= IMPORT_MAX_STACKS)
        return pl_input_fail(r->in, err, "more than %d blocks or %d traces, the limits", MAX_BLOCKS,
                             IMPORT_MAX_STACKS);
    while (s->traces.count <= trace)
        PL_PUSH(s->traces, (trace_total){ .largest = -1 });
    trace_total *total = &s->traces.items[trace];
    /* Frames follow only a trace's first record in a log. */
    bool wants_frames = !total->blocks && !r->traces->profile->stacks.items[trace].locations.count;
    r->framed = wants_frames ? trace : PL_NONE;
    r->latest = trace;
    r->in_loader_output = false;
    total->bytes += (int64_t)bytes;
    total->blocks += (int64_t)blocks;
    if ((int64_t)bytes > total->largest) {
        total->largest = (int64_t)bytes;
        total->heap = r->heap;
    }
    s->heaps.items[r->heap].bytes += (int64_t)bytes;
    s->block_count += (int64_t)blocks;
    r->bytes += (int64_t)bytes;
    return true;
}

static bool cut_short(const snapshot_reader *r, pl_error *err)
{
    return pl_input_fail(
        r->in, err, "the log is cut short: the heap that starts in line %zu has no 'End of data'",
        r->opened_at);
}

/* After "<size> bytes": "+ <overhead> at <address> by BackTrace<id>", or
 * "in 0x<count> allocations (@ 0x<size>) by: BackTrace<id>". */
static bool read_record(snapshot_reader *r, const char *line, const char *at, uint64_t size,
                        pl_error *err)
{
    if (r->closed_a_heap && !r->opened_at) {
        r->framed = PL_NONE;
        return true;
    }
    uint64_t overhead, address, count;
    uint32_t trace;
    if (scan_text(&at, "+") && scan_hex(&at, &overhead) && scan_text(&at, "at") &&
        scan_hex(&at, &address) && scan_text(&at, "by") &&
        traces_scan(r->traces, &at, true, &trace) && !*skip_blanks(at)) {
        PL_PUSH(r->snapshot->blocks, (umdh_block){ address, size, trace, 0 });
        return count_record(r, trace, size, 1, err);
    }
    if (scan_text(&at, "in") && scan_hex(&at, &count) && scan_text(&at, "allocation") &&
        (at = strstr(at, "BackTrace")) && traces_scan(r->traces, &at, true, &trace)) {
        r->snapshot->aggregated = true;
        return count_record(r, trace, size, count, err);
    }
    if (pl_input_line_is_unterminated(r->in))
        return pl_input_fail(r->in, err, "the log is cut short in the middle of this line");
    return pl_input_expected(r->in, "'<size> bytes + <overhead> at <address> by BackTrace<id>'",
                             line, err);
}

static bool read_marker(snapshot_reader *r, const char *line, pl_error *err)
{
    const char *at = line + strspn(line, "*- ");
    uint64_t address;
    r->framed = PL_NONE;
    if (scan_text(&at, "Start of data for heap @") && scan_hex(&at, &address)) {
        if (r->opened_at)
            return cut_short(r, err);
        uint32_t known = pl_index_find(&r->heaps->addresses, &address, sizeof address);
        if (known < r->snapshot->heaps.count && r->snapshot->heaps.items[known].listed)
            return pl_input_fail(r->in, err, SECOND_SNAPSHOT);
        r->opened_at = pl_input_line_number(r->in);
        return enter_heap(r, address, err);
    }
    if (scan_text(&at, "End of data")) {
        r->closed_a_heap = r->opened_at;
        r->opened_at = 0;
        return true;
    }
    return r->opened_at || !scan_text(&at, "Heap") || !scan_hex(&at, &address) ||
           enter_heap(r, address, err);
}

/* "//     <base> <size> <path>" */
static void read_module(snapshot_reader *r, const char *at)
{
    uint64_t base, size;
    if (scan_hex(&at, &base) && is_blank(*at) && scan_hex(&at, &size) && is_blank(*at) &&
        strpbrk(at, "\\./"))
        frames_map(r->traces, skip_blanks(at), (frame_mapping){ base, base + size, 0, 0 });
}

static bool read_other_line(snapshot_reader *r, const char *line, pl_error *err)
{
    const char *at = skip_blanks(line);
    if (!*at || (r->in_loader_output && *line == ' '))
        return true;
    r->in_loader_output = pl_starts_with(at, "DBGHELP:") || pl_starts_with(at, "SYMSRV:");
    if (r->in_loader_output)
        return true;
    if (*at == '*')
        return read_marker(r, at, err);
    if (r->snapshot->block_count && strstr(at, "Logtime "))
        return pl_input_fail(r->in, err, SECOND_SNAPSHOT);
    if (scan_text(&at, "//")) {
        read_module(r, at);
        return true;
    }
    if (!strcmp(at, "Alias")) {
        if (r->snapshot->block_count)
            r->traces->profile->stacks.items[r->latest].ambiguous = true;
        r->framed = PL_NONE;
        return true;
    }
    if (traces_add_frame(r->traces, r->framed, line))
        return true;
    /* The old syntax has statistics and lists of addresses between its records. */
    bool among_blocks = r->opened_at ? !r->snapshot->aggregated && r->snapshot->blocks.count
                                     : r->snapshot->blocks.count && !r->closed_a_heap;
    if (!strstr(at, "BackTrace") ? !among_blocks || pl_starts_with(at, "STACK if")
                                 : pl_starts_with(at, "REQUESTED"))
        return true;
    if (r->opened_at && pl_input_line_is_unterminated(r->in))
        return cut_short(r, err);
    return pl_input_expected(r->in, "a block or a frame of a UMDH log", line, err);
}

bool umdh_read_snapshot(pl_input *in, frame_table *traces, heap_table *heaps,
                        umdh_snapshot *snapshot, pl_error *err)
{
    snapshot_reader r = { in, traces, heaps, snapshot, .heap = PL_NONE, .framed = PL_NONE };
    traces->mappings.count = 0;
    for (const char *line; (line = pl_input_line(in));) {
        const char *at = line;
        uint64_t size;
        if (scan_hex(&at, &size) && is_blank(*at) && scan_text(&at, "bytes")
                ? !read_record(&r, line, at, size, err)
                : !read_other_line(&r, line, err))
            return false;
    }
    if (!pl_input_finished(in, err))
        return false;
    if (r.opened_at)
        return cut_short(&r, err);
    if (!snapshot->block_count)
        return pl_input_fail(in, err,
                             "the log has no blocks, so it says nothing about leaks: %s; run "
                             "'gflags /i PROGRAM.exe +ust' and start the program again",
                             snapshot->heaps.count ? "stack tracing was off"
                                                   : "it is cut short, or stack tracing was off");
    blocks_sort(&snapshot->blocks);
    return true;
}

void umdh_snapshot_clear(umdh_snapshot *snapshot)
{
    free(snapshot->blocks.items);
    free(snapshot->traces.items);
    free(snapshot->heaps.items);
}
