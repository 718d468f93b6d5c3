#include "probes/import/dumps/heap_dump.h"

#include <math.h>

#include "probes/import/parse/scan.h"
#include "store/base/text.h"

#define HIGHEST_FIXED_ADDRESS 0x08048000

/* "<live blocks>: <live bytes> [<all blocks>: <all bytes>]" */
#define COUNTS "\\h*(\\d{1,15}):\\h*(\\d{1,15})\\h*\\[\\h*\\d+:\\h*(\\d{1,18})\\h*\\]\\h*"
enum { BLOCKS = 1, BYTES, ALL_BYTES, AFTER_COUNTS, PERIOD };

static bool read_header(const char *line, heap_dump *dump)
{
    const regex_span *g = regex_search(
        "^(?:heap profile:" COUNTS "@\\h*)?(?:heapprofile|(heapz?_v2|heap)/(\\d{1,12})\\b)", line);
    if (!g)
        return false;
    bool is_go = g[AFTER_COUNTS].size == strlen("heap");
    dump->tool = is_go ? "Go" : g[BLOCKS].start ? "gperftools" : "jemalloc";
    dump->stated_bytes = span_number(g[BYTES]);
    dump->allocated_bytes = span_number(g[ALL_BYTES]);
    dump->period_bytes = span_number(g[PERIOD]) / (is_go ? 2 : 1); /* Go writes it doubled */
    return true;
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH" as in /proc, or "START-END: PATH". Offsets
 * become what addr2line takes: from where the file was loaded, or bare if that is fixed. */
static void read_mapping(const char *at, frame_table *frames, heap_dump *dump)
{
    const regex_span *g = regex_search(
        "^([[:xdigit:]]+)-([[:xdigit:]]+)(?::| +\\S+ +(\\S+) +\\S+ +\\S++)\\h*+([^\\[].*)", at);
    if (!g)
        return;
    frame_mapping where = { strtoull(g[1].start, NULL, 16), strtoull(g[2].start, NULL, 16),
                            .offset = g[3].start ? strtoull(g[3].start, NULL, 16) : 0 };
    frames_map(frames, g[4].start, where);
    frame_mapping *added = &PL_LAST(frames->mappings);
    if (frames->mappings.count == 1)
        dump->program_start = where.start;
    if (frames->mappings.count > 1 && added[-1].module == added->module && where.offset)
        added->offset = where.start - (added[-1].start - added[-1].offset);
    else if (where.start <= HIGHEST_FIXED_ADDRESS)
        added->offset = where.start;
}

/* jemalloc writes a stack's counts below it, and Go its names, so a stack ends at the next. */
typedef struct {
    frame_table *frames;
    heap_dump *dump;
    double bytes, blocks;
    bool in_stack, awaits_counts, is_named, too_large;
} dump_reader;

/* A block of s bytes is sampled with the chance 1 - exp(-s / period), so it stands for the inverse
 * of that. Each stack is scaled by its own mean size. */
static void end_stack(dump_reader *r)
{
    heap_dump *dump = r->dump;
    if (r->in_stack && r->bytes && r->blocks) {
        double scale =
            dump->period_bytes > 1 ? -1 / expm1(-r->bytes / r->blocks / dump->period_bytes) : 1;
        dump->listed_bytes += r->bytes;
        dump->listed_blocks += r->blocks;
        dump->bytes += r->bytes * scale;
        r->too_large |= !frames_count(r->frames, r->bytes * scale, r->blocks * scale);
    }
    r->frames->path.count = 0;
}

static bool read_stack_line(dump_reader *r, const char *at)
{
    /* "#  0x4b0020  main.load+0x40  /src/level.go:12" */
    const regex_span *g =
        regex_search("^#\\h*0x\\w+\\h+(.*?)\\+0x\\w+\\h+(.*):(\\d{1,9})\\h*$", at);
    if (g) {
        r->frames->path.count *= r->is_named;
        r->is_named = true;
        PL_PUSH(r->frames->path,
                frames_named(r->frames, span_of(NULL), 0, g[1], g[2], span_number(g[3])));
        return true;
    }
    if (!(g = regex_search("^(?|t\\*:" COUNTS "|(?:" COUNTS ")?(@))", at)))
        return regex_search("^(t\\d|f:)", at) || *at == '#'; /* jemalloc's threads and samples */
    if (g[AFTER_COUNTS].start) {
        if (r->awaits_counts)
            return false;
        end_stack(r);
        r->in_stack = true;
        r->is_named = false;
    }
    r->bytes = span_number(g[BYTES]);
    r->blocks = span_number(g[BLOCKS]);
    r->awaits_counts = !g[BYTES].start;
    at += g->size;
    for (uint64_t address; scan_hex(&at, &address);)
        if (r->bytes || r->awaits_counts)
            PL_PUSH(r->frames->path, frames_at_address(r->frames, address));
    return !*skip_blanks(at);
}

bool heap_dump_parse(const pl_input *in, pl_buffer *contents, frame_table *frames, heap_dump *dump,
                     pl_error *err)
{
    char *text = contents->bytes, *end = text + contents->size;
    const regex_span *found = regex_search("^\\h*(MAPPED_LIBRARIES:|--- Memory map)", text);
    bool has_statistics = strstr(text, "# runtime.MemStats");
    const char *map = found ? found->start : end;
    for (char *at = text; (at = strchr(at, '\n'));)
        *at++ = 0;
    for (const char *line = map; line < end; line += strlen(line) + 1)
        read_mapping(skip_blanks(line), frames, dump);
    dump_reader r = { frames, .dump = dump };
    size_t line = 0;
    for (const char *at = text; at < end && !r.too_large; at += strlen(at) + 1) {
        line++;
        at = skip_blanks(at);
        if (dump->tool && read_header(at, &(heap_dump){ 0 }))
            return pl_input_fail_at(in, line, err,
                                    "a second dump starts here; give each in a file of its own");
        if (*at && at < map &&
            !(dump->tool ? read_stack_line(&r, at) : *at == '#' || read_header(at, dump)))
            return pl_input_fail_at(in, line, err, "expected %s, but found '%.*s'",
                                    dump->tool
                                        ? "a stack's '<blocks>: <bytes> [...]' or '@ <addresses>'"
                                        : "'heap_v2/<period>' or 'heap profile: ...'",
                                    (int)pl_text_fit(at, 80), at);
    }
    end_stack(&r);
    if (r.too_large)
        return pl_input_fail_at(in, line, err, IMPORT_TOO_LARGE);
    /* Only Go writes no memory map. */
    bool is_whole = map < end || (dump->tool && *dump->tool == 'G' &&
                                  (has_statistics || dump->listed_bytes >= dump->stated_bytes));
    return (dump->tool && !r.awaits_counts && is_whole) ||
           pl_input_fail_at(in, line, err,
                            "the dump is cut short: it lacks its memory map or stacks");
}
