#include "probes/import/dumps/heap_dump.h"

#include <math.h>

#include "probes/import/parse/scan.h"
#include "store/base/text.h"

#define MAX_BYTES 1e15
#define MAX_FRAMES 50000000
#define HIGHEST_FIXED_ADDRESS 0x08048000

typedef struct {
    int64_t blocks, bytes, all_blocks, all_bytes;
} counts;

/* "<live blocks>: <live bytes> [<all blocks>: <all bytes>]" */
static bool scan_counts(const char **at, counts *c)
{
    return scan_whole(at, &c->blocks) && scan_text(at, ":") && scan_whole(at, &c->bytes) &&
           scan_text(at, "[") && scan_whole(at, &c->all_blocks) && scan_text(at, ":") &&
           scan_whole(at, &c->all_bytes) && scan_text(at, "]") && c->bytes < MAX_BYTES &&
           c->blocks < MAX_BYTES;
}

static bool read_header(const char *line, heap_dump *dump)
{
    int64_t period = 0;
    counts total = { 0 };
    if (scan_text(&line, "heap_v2/")) {
        dump->tool = "jemalloc";
    } else if (scan_text(&line, "heap profile:") && scan_counts(&line, &total) &&
               scan_text(&line, "@")) {
        dump->tool = scan_text(&line, "heap/") ? "Go" : "gperftools";
        dump->allocated_bytes = (double)total.all_bytes;
        if (scan_text(&line, "heapprofile"))
            return true;
        if (*dump->tool != 'G' && !scan_text(&line, "heap_v2/") && !scan_text(&line, "heapz_v2/"))
            return false;
    } else {
        return false;
    }
    if (!scan_whole(&line, &period) || period > 1e12)
        return false;
    dump->period_bytes = (double)period / (*dump->tool == 'G' ? 2 : 1); /* Go writes it doubled */
    return true;
}

void heap_dump_add_frame(heap_dump *dump, dump_record *record, dump_frame frame)
{
    if (record->depth < IMPORT_MAX_FRAMES) {
        PL_PUSH(dump->frames, frame);
        record->depth++;
    }
}

void heap_dump_add_named(heap_dump *dump, dump_record *record, frame_table *frames,
                         const char *function, const char *file, uint32_t line)
{
    uint32_t location = frames_named(frames, NULL, 0, function, *file ? file : NULL, line);
    heap_dump_add_frame(dump, record, (dump_frame){ .location = location });
}

bool heap_dump_within_limits(const heap_dump *dump)
{
    return dump->records.count <= IMPORT_MAX_STACKS && dump->frames.count <= MAX_FRAMES &&
           dump->bytes <= MAX_BYTES;
}

static bool read_addresses(const char *at, heap_dump *dump, dump_record *record)
{
    *record = (dump_record){ .first = dump->frames.count };
    for (uint64_t address; scan_hex(&at, &address);)
        heap_dump_add_frame(dump, record, (dump_frame){ address, PL_NONE });
    return !*skip_blanks(at);
}

/* A block of s bytes is sampled with the chance 1 - exp(-s / period), so it stands for the inverse
 * of that. Each stack is scaled by its own mean size. */
static void add_record(heap_dump *dump, dump_record record, const counts *c)
{
    if (!c->blocks || !c->bytes) {
        dump->frames.count = record.first;
        return;
    }
    double bytes = (double)c->bytes, blocks = (double)c->blocks;
    double scale = dump->period_bytes > 1 ? -1 / expm1(-bytes / blocks / dump->period_bytes) : 1;
    record.bytes = fmin(bytes * scale, MAX_BYTES);
    record.blocks = fmin(blocks * scale, MAX_BYTES);
    dump->listed_bytes += bytes;
    dump->listed_blocks += blocks;
    dump->bytes += record.bytes;
    PL_PUSH(dump->records, record);
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH" as in /proc, or "START-END: PATH". Offsets
 * become what addr2line takes: from where the file was loaded, or bare if it has a fixed address.
 */
static void read_mapping(const char *at, frame_table *frames, heap_dump *dump)
{
    frame_mapping where = { 0 };
    if (!scan_hex(&at, &where.start) || !scan_text(&at, "-") || !scan_hex(&at, &where.end))
        return;
    if (!scan_text(&at, ":"))
        for (int field = 0; field < 4; field++)
            if (field != 1 || !scan_hex(&at, &where.offset))
                at = skip_blanks(at) + strcspn(skip_blanks(at), " ");
    at = skip_blanks(at);
    if (!*at || *at == '[')
        return;
    frames_map(frames, at, where);
    frame_mapping *added = &PL_LAST(frames->mappings);
    if (frames->mappings.count == 1)
        dump->program_start = where.start;
    if (frames->mappings.count > 1 && added[-1].module == added->module && where.offset)
        added->offset = where.start - (added[-1].start - added[-1].offset);
    else if (where.start <= HIGHEST_FIXED_ADDRESS)
        added->offset = where.start;
}

typedef struct {
    heap_dump *dump;
    dump_record pending; /* jemalloc's stack, whose counts come in the next line */
    bool is_pending;
    size_t named_records; /* how many there were when the latest was named */
    bool naming;          /* the latest stack was kept, so the names below it count */
} dump_reader;

/* Below each stack Go names its frames: "#  0x4b0020  main.load+0x40  /src/level.go:12". */
static void read_go_frame(dump_reader *r, frame_table *frames, char *line)
{
    heap_dump *dump = r->dump;
    const char *at = line + 1;
    if (!r->naming || !scan_text(&at, "0x") || !scan_hex(&at, &(uint64_t){ 0 }))
        return;
    char *function = line + (skip_blanks(at) - line), *offset = strstr(function, "+0x");
    char *colon = strrchr(function, ':');
    if (!offset || !colon || colon < offset)
        return;
    dump_record *record = &PL_LAST(dump->records);
    if (r->named_records < dump->records.count)
        *record = (dump_record){ dump->frames.count, 0, record->bytes, record->blocks };
    r->named_records = dump->records.count;
    const char *file = skip_blanks(offset + strcspn(offset, " \t"));
    *offset = *colon = 0;
    heap_dump_add_named(dump, record, frames, function, file,
                        (uint32_t)strtoul(colon + 1, NULL, 10));
}

static bool read_stack_line(dump_reader *r, const char *at)
{
    counts c;
    if (scan_text(&at, "@")) {
        bool was_pending = r->is_pending;
        r->is_pending = true;
        return !was_pending && read_addresses(at, r->dump, &r->pending);
    }
    if (scan_text(&at, "t*:")) {
        if (!scan_counts(&at, &c))
            return false;
        if (r->is_pending)
            add_record(r->dump, r->pending, &c);
        r->is_pending = false;
        return true;
    }
    /* The same by thread, and newer jemalloc's single samples. */
    if (scan_text(&at, "f:") || (scan_text(&at, "t") && is_digit(*at)))
        return true;
    dump_record record;
    if (!scan_counts(&at, &c) || !scan_text(&at, "@") || !read_addresses(at, r->dump, &record))
        return false;
    add_record(r->dump, record, &c);
    r->naming = c.blocks && c.bytes;
    return true;
}

bool heap_dump_read(pl_input *in, frame_table *frames, heap_dump *dump, pl_error *err)
{
    dump_reader r = { .dump = dump };
    bool in_map = false;
    frames_unmap(frames);
    for (char *line; (line = pl_input_line(in));) {
        const char *at = skip_blanks(line);
        if (*line == '#' && dump->tool && *dump->tool == 'G')
            read_go_frame(&r, frames, line);
        if (!*at || *at == '#')
            continue;
        if (!dump->tool) {
            if (!read_header(at, dump))
                return pl_input_expected(in, "'heap_v2/<period>' or 'heap profile: ...'", line,
                                         err);
        } else if (pl_starts_with(at, "heap_v2/") || pl_starts_with(at, "heap profile:")) {
            return pl_input_fail(in, err,
                                 "a second dump starts here; give each in a file of its own");
        } else if (in_map) {
            read_mapping(at, frames, dump);
        } else if (pl_starts_with(at, "MAPPED_LIBRARIES:") ||
                   pl_starts_with(at, "--- Memory map")) {
            in_map = true;
        } else if (!read_stack_line(&r, at)) {
            return pl_input_expected(in, "a stack's '<blocks>: <bytes> [...]' or '@ <addresses>'",
                                     line, err);
        }
        if (!heap_dump_within_limits(dump))
            return pl_input_fail(in, err, HEAP_DUMP_TOO_LARGE);
    }
    if (!pl_input_finished(in, err))
        return false;
    /* Only Go writes no memory map. */
    return (dump->tool && !r.is_pending && (in_map || *dump->tool == 'G')) ||
           pl_input_fail(in, err, "the dump is cut short: it has no MAPPED_LIBRARIES");
}

void heap_dump_clear(heap_dump *dump)
{
    free(dump->records.items);
    free(dump->frames.items);
    *dump = (heap_dump){ 0 };
}
