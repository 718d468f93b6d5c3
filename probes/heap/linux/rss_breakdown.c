/* Explains private memory: each resident page is charged to what lies in it.
 *
 * Live blocks and mappings are charged first, with whatever part of them is resident. Slack is only
 * what then remains of the places known to be malloc's, so a pool that is touched ever further
 * never passes for it. */
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "probes/heap/heap_probe_internal.h"
#include "probes/heap/linux/mappings.h"
#include "store/base/text.h"

#define BREAKDOWN_SHARE 0.0015
/* So that a short run has enough for a verdict, this much CPU may be used ahead of that share,
 * whenever the run has become a fortieth longer. */
#define BREAKDOWN_ADVANCE_S 1.0
#define BREAKDOWN_PARTS 40
#define LARGEST_AREA_BYTES (256ull << 30) /* beyond it lie sanitizers' empty reservations */
#define GLIBC_ARENA_BYTES (64u << 20)     /* their size at most, and their alignment */

/* Bits of /proc/PID/pagemap. */
#define PAGE_PRESENT (1ull << 63)
#define PAGE_SWAPPED (1ull << 62)
#define PAGE_OF_FILE (1ull << 61)
#define PAGE_EXCLUSIVE (1ull << 56)

enum { MALLOC, SLACK, MMAP, STACKS, STATIC, UNEXPLAINED, LINES };

static const char *const line_names[LINES] = {
    "ledger/malloc", "ledger/slack",  "ledger/mmap",
    "ledger/stacks", "ledger/static", "ledger/unexplained",
};

/* A private, writable mapping. */
typedef struct {
    uint64_t start, end;
    int line;            /* what its pages are, unless a block claims them */
    uint64_t slack_from; /* below it may lie blocks that a forked child does not know of */
    uint64_t *resident;  /* a bit for each page */
    double unclaimed;    /* its resident bytes that no block has claimed */
    bool holds_blocks;
} area;

typedef struct {
    PL_LIST(area) areas; /* by address */
    size_t latest;       /* the area of the block before */
    area *resident_area;
    uint64_t resident_start, resident_end; /* a page of it */
    unsigned page_shift;
    uint32_t flags;
    double allocator_bytes; /* resident in what a replaced malloc has mapped */
    double lines[LINES];
} page_map;

static void read_residence(const page_map *s, area *place, int pagemap, bool with_shared)
{
    uint64_t first = place->start >> s->page_shift;
    size_t pages = (place->end - place->start) >> s->page_shift;
    place->resident = pl_alloc(pages / 64 + 1, sizeof *place->resident);
    uint64_t entries[2048];
    for (size_t page = 0; page < pages;) {
        size_t wanted = pages - page < PL_COUNT(entries) ? pages - page : PL_COUNT(entries);
        ssize_t size = pread(pagemap, entries, wanted * 8, (first + page) * 8);
        if (size <= 0)
            return;
        for (size_t i = 0; i < (size_t)size / 8; i++, page++) {
            uint64_t entry = entries[i];
            bool own = entry & PAGE_PRESENT && (with_shared || entry & PAGE_EXCLUSIVE);
            if (!(entry & PAGE_OF_FILE) && (own || entry & PAGE_SWAPPED))
                place->resident[page / 64] |= 1ull << page % 64;
        }
    }
}

static double resident_within(const page_map *s, const area *place, uint64_t start, uint64_t end)
{
    uint64_t bytes = 0;
    for (uint64_t at = start; at < end;) {
        size_t page = (at - place->start) >> s->page_shift;
        uint64_t next = place->start + ((page + 1) << s->page_shift);
        next = next < end ? next : end;
        bytes += place->resident[page / 64] >> page % 64 & 1 ? next - at : 0;
        at = next;
    }
    return bytes;
}

static int line_of(const mappings *maps, bool follows_data)
{
    if (!strcmp(maps->name, "[heap]"))
        return SLACK;
    if (!strcmp(maps->name, "[stack]"))
        return STACKS;
    return *maps->name == '/' || (follows_data && !*maps->name) ? STATIC : UNEXPLAINED;
}

static bool map_areas(page_map *s, const probed_process *process, bool with_shared)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/pagemap", mappings_living_thread(process->segment.pid));
    int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    mappings maps;
    bool opened = pagemap >= 0 && mappings_open(&maps, process->segment.pid);
    uint64_t data_end = 0; /* zeroed data follows a module's other data, without a name */
    while (opened && mappings_next(&maps)) {
        if (!maps.private_and_writable || maps.end - maps.start > LARGEST_AREA_BYTES ||
            pl_starts_with(pl_file_name(maps.name), "libplateau-probe"))
            continue;
        area place = { .start = maps.start, .end = maps.end };
        place.line = line_of(&maps, maps.start == data_end);
        place.slack_from = place.line == SLACK ? process->header->inherited_break : 0;
        data_end = *maps.name == '/' ? maps.end : 0;
        read_residence(s, &place, pagemap, with_shared);
        if (place.slack_from < place.end)
            place.unclaimed = resident_within(
                s, &place, place.slack_from > place.start ? place.slack_from : place.start,
                place.end);
        PL_PUSH(s->areas, place);
    }
    if (opened)
        mappings_close(&maps);
    if (pagemap >= 0)
        close(pagemap);
    return opened;
}

static size_t first_area_past(page_map *s, uint64_t address)
{
    const area *areas = s->areas.items;
    if (s->latest < s->areas.count && areas[s->latest].start <= address &&
        address < areas[s->latest].end)
        return s->latest;
    return s->latest = PL_PARTITION_POINT(each, s->areas, each->end <= address);
}

/* Takes a range's resident bytes from the areas that it lies in. */
static double claim(page_map *s, uint64_t start, uint64_t size)
{
    double total = 0;
    uint64_t end = start + size;
    for (size_t i = first_area_past(s, start); i < s->areas.count && s->areas.items[i].start < end;
         i++) {
        area *place = &s->areas.items[i];
        double bytes = resident_within(s, place, start > place->start ? start : place->start,
                                       end < place->end ? end : place->end);
        if (end > place->slack_from)
            place->unclaimed -= bytes;
        total += bytes;
    }
    return total;
}

static void charge_word(void *context, uint64_t word, uint64_t key)
{
    page_map *s = context;
    uint64_t start = wire_word_address(word, key), size = wire_word_size(word);
    /* Most blocks lie in the page of the one before. */
    if (start >= s->resident_start && start + size <= s->resident_end) {
        s->lines[MALLOC] += (double)size;
        s->resident_area->unclaimed -= (double)size;
        return;
    }
    s->lines[MALLOC] += claim(s, start, size);
    if (s->latest >= s->areas.count)
        return;
    area *place = &s->areas.items[s->latest];
    place->holds_blocks = true;
    uint64_t page = start >> s->page_shift << s->page_shift, end = page + (1ull << s->page_shift);
    if (page >= place->start && page >= place->slack_from && resident_within(s, place, page, end)) {
        s->resident_area = place;
        s->resident_start = page;
        s->resident_end = end;
    }
}

static void charge_block(void *context, const wire_block *block)
{
    page_map *s = context;
    if (block->heap == WIRE_HEAP_MMAP || block->heap == WIRE_HEAP_RESERVED)
        s->lines[MMAP] += claim(s, block->address, block->size);
    else if (block->heap == WIRE_HEAP_STACKS)
        s->lines[STACKS] += claim(s, block->address - block->size, block->size);
    else if (block->heap == WIRE_HEAP_ALLOCATOR)
        s->allocator_bytes += claim(s, block->address, block->size);
}

static bool is_glibc_arena(const page_map *s, const area *place)
{
    return !(s->flags & WIRE_INHERITS_ARENAS) && place->line == UNEXPLAINED &&
           place->holds_blocks && place->start % GLIBC_ARENA_BYTES == 0;
}

static void charge_the_rest(page_map *s)
{
    bool glibc = s->flags & WIRE_GLIBC_MALLOC && !(s->flags & WIRE_OWN_MALLOC);
    if (!glibc)
        s->lines[SLACK] = fmax(0, s->allocator_bytes - s->lines[MALLOC]);
    PL_EACH (place, s->areas) {
        int line = is_glibc_arena(s, place) ? SLACK : place->line;
        if (line != SLACK || glibc)
            s->lines[line] += fmax(0, place->unclaimed);
    }
}

static bool break_down_process(const probed_process *process, bool has_forks, double *lines)
{
    page_map s = { .page_shift = __builtin_ctz(getpagesize()), .flags = process->header->flags };
    /* Pages that a fork left shared are charged to the parent. */
    bool read = map_areas(&s, process, has_forks && !(s.flags & WIRE_FORKED)) &&
                probed_visit_shadow(process, charge_word, &s);
    if (read) {
        probed_visit_blocks(process, charge_block, &s);
        charge_the_rest(&s);
        for (int line = 0; line < UNEXPLAINED; line++)
            lines[line] += s.lines[line];
    }
    PL_EACH (place, s.areas)
        free(place->resident);
    free(s.areas.items);
    return read;
}

void heap_probe_explain(heap_probe *probe, double private_bytes, pl_measures *measures)
{
    bool wanted = probe->readings - probe->breakdown_readings > probe->readings / BREAKDOWN_PARTS;
    if (!probe->measured ||
        !pl_pacer_begin_ahead(&probe->breakdown_pacer, reader_pace_s(probe), BREAKDOWN_SHARE,
                              wanted ? BREAKDOWN_ADVANCE_S : 0))
        return;
    probe->breakdown_readings = probe->readings;
    bool has_forks = false, any = false;
    PL_EACH (process, probe->found.counted)
        has_forks |= (*process)->header->flags & WIRE_FORKED;
    double lines[LINES] = { 0 };
    PL_EACH (process, probe->found.counted)
        if (!((*process)->header->flags & WIRE_STOPPED))
            any |= break_down_process(*process, has_forks, lines);
    pl_pacer_end(&probe->breakdown_pacer);

    double rest = private_bytes;
    for (int line = 0; line < UNEXPLAINED; line++)
        rest -= lines[line];
    /* Lazily freed pages are resident but not private, and most are the allocator's. */
    double excess = fmin(lines[SLACK], fmax(0, -rest));
    lines[SLACK] -= excess;
    lines[UNEXPLAINED] = rest + excess;
    for (int line = 0; any && line < LINES; line++)
        PL_PUSH(*measures,
                (pl_measure){ line_names[line], PL_UNIT_BYTES, false, false, lines[line] });
}
