/* Valgrind's massif, or heaptrack's export: the heap's size at each snapshot, and for some a tree
 * of callers. */
#include "probes/import/parse/number.h"
#include "probes/import/parse/scan.h"
#include "probes/import/recording/frames.h"
#include "probes/import/recording/importer.h"
#include "store/base/text.h"

#define MAX_SNAPSHOTS 50000000
/* heaptrack writes 50 trees a second. Past this many, each that is kept is this much later. */
#define ALL_TREES 1000
#define LATER_TREE 1.004
/* A fall of this share within the last part of the run is the program freeing things to exit. */
#define TEARDOWN_FALL 0.1
#define TEARDOWN_PART 0.05

typedef struct {
    uint32_t location; /* PL_NONE for the root */
    int64_t children;  /* still to come */
} tree_node;

typedef struct {
    importer *imp;
    pl_input *in;
    frame_table frames;
    char time_unit;
    pl_readings heap;
    double time;             /* of the snapshot under way, or NAN */
    bool has_leaf;           /* the tree under way */
    bool awaits_root;        /* of a tree */
    PL_LIST(tree_node) open; /* from the root down */
} massif_file;

/* "0x1091C4: function (file.c:8)", or "... (in /lib/libfoo.so)" */
static uint32_t location_of(frame_table *frames, const char *label)
{
    const regex_span *g = regex_search(
        "\\A(?:(0x\\w+):?)?\\h*(?:\\?{3}|(.*?))(?: \\((?:in ([^(]*)|([^(]*):(\\d{1,9}))\\))?\\z",
        label);
    if (!g)
        return PL_NONE;
    /* Calls from one line are one site, even where the compiler has unrolled them. */
    uint64_t address = g[1].start && !g[2].start ? strtoull(g[1].start, NULL, 16) : 0;
    return frames_named(frames, g[3], address, g[2], g[4], span_number(g[5]));
}

/* The bytes of a leaf belong to the path down to it, which is a stack, innermost first. */
static bool count_leaf(massif_file *m, double bytes)
{
    PL_EACH (node, m->open)
        if (node->location != PL_NONE && bytes)
            PL_PUSH(m->frames.path, node->location);
    m->has_leaf |= m->frames.path.count > 0;
    return !m->frames.path.count || frames_count(&m->frames, bytes, 0);
}

static void finish_tree(massif_file *m)
{
    pl_profile *profile = m->frames.profile;
    /* The peak's tree may have the time of its neighbour. */
    size_t trees = profile->snapshots.count;
    bool skipped = !m->has_leaf || (trees && m->time <= PL_LAST(profile->snapshots).time_s *
                                                            (trees < ALL_TREES ? 1 : LATER_TREE));
    m->has_leaf = false;
    frames_end_snapshot(&m->frames, skipped ? PL_NONE : (uint32_t)trees);
    if (!skipped)
        PL_PUSH(profile->snapshots, (pl_snapshot){ .time_s = m->time, .cycle = PL_NO_CYCLE });
}

static bool read_node(massif_file *m, const char *line, pl_error *err)
{
    const regex_span *g =
        regex_search_start("\\A\\h*n(\\d{1,15}):\\h*(\\d{1,15})\\b", line + strspn(line, " "));
    if (!g)
        return pl_input_expected(m->in, "a node of massif's tree, 'n<children>: <bytes> <caller>'",
                                 line, err);
    if (m->open.count > 4 * IMPORT_MAX_FRAMES)
        return pl_input_fail(m->in, err, "the tree is too deep");
    const char *at = skip_blanks(g->start + g->size);
    int64_t children = (int64_t)span_number(g[1]);
    bool is_caller =
        !m->awaits_root && !pl_starts_with(at, "in "); /* "in 3 places, all below..." */
    if (m->open.count)
        PL_LAST(m->open).children--;
    m->awaits_root = false;
    PL_PUSH(m->open, (tree_node){ is_caller ? location_of(&m->frames, at) : PL_NONE, children });
    if (!children && !count_leaf(m, span_number(g[2])))
        return pl_input_fail(m->in, err, IMPORT_TOO_LARGE);
    while (m->open.count && !PL_LAST(m->open).children)
        m->open.count--;
    if (!m->open.count)
        finish_tree(m);
    return true;
}

static bool read_line(massif_file *m, const char *line, pl_error *err)
{
    const char *at = skip_blanks(line);
    number time;
    /* heaptrack may promise callers and list none. */
    if (m->open.count == 1 && !m->has_leaf && (*at == '#' || pl_starts_with(at, "desc:")))
        m->open.count = 0;
    if (!*at || *at == '#')
        return true;
    if (m->awaits_root || m->open.count)
        return read_node(m, line, err);
    if (scan_text(&at, "cmd:")) {
        importer_note(m->imp, "The program was: %s", skip_blanks(at));
    } else if (scan_text(&at, "time_unit:") && !m->time_unit) {
        m->time_unit = *skip_blanks(at);
    } else if (scan_text(&at, "snapshot=")) {
        m->time = NAN;
    } else if (scan_text(&at, "time=") && number_parse(at, &time) && time.value >= 0) {
        m->time = time.value;
        if (m->heap.count && m->time < PL_LAST(m->heap).time_s)
            return pl_input_fail(m->in, err, "the time goes backwards");
    } else if (!isnan(m->time) && scan_text(&at, "mem_heap_B=") && regex_match("\\d{1,18}", at)) {
        readings_add(&m->heap, m->time, strtod(at, NULL));
    } else if (m->heap.count && !isnan(m->time) && scan_text(&at, "heap_tree=")) {
        m->awaits_root = strcmp(at, "empty") != 0;
        m->time = PL_LAST(m->heap).time_s;
    } else if (!regex_search("^(desc:|mem_heap_extra_B=|mem_stacks_B=)", at)) {
        return pl_input_expected(m->in, "a line of massif's, such as mem_heap_B=1024", line, err);
    }
    return m->heap.count <= MAX_SNAPSHOTS ||
           pl_input_fail(m->in, err, "more than %d snapshots, the limit", MAX_SNAPSHOTS);
}

static void drop_teardown(massif_file *m)
{
    const pl_reading *r = m->heap.items, *last = &PL_LAST(m->heap);
    size_t top = m->heap.count - 1;
    while (top && r[top - 1].value > r[top].value &&
           r[top - 1].time_s >= (1 - TEARDOWN_PART) * last->time_s)
        top--;
    if (last->value >= (1 - TEARDOWN_FALL) * r[top].value)
        return;
    importer_note(m->imp,
                  "The last %zu of the snapshots were left out: the program was freeing its "
                  "memory to exit.",
                  m->heap.count - 1 - top);
    m->heap.count = top + 1;
    pl_profile *profile = m->frames.profile;
    while (profile->snapshots.count && PL_LAST(profile->snapshots).time_s > r[top].time_s)
        profile->snapshots.count--;
    PL_EACH (stack, profile->stacks)
        while (stack->usage.count && PL_LAST(stack->usage).snapshot >= profile->snapshots.count)
            stack->usage.count--;
}

/* Returns how many of massif's time units make a second or, without a clock, a step. */
static double choose_step(massif_file *m)
{
    static const char *const prefixes[] = { "", "kilo", "mega", "giga" };
    if (m->time_unit == 'm' || m->time_unit == 's')
        return m->time_unit == 'm' ? 1000 : 1;
    size_t power = 0;
    while (power < 3 && PL_LAST(m->heap).time_s >= 10 * pow(1000, (double)power + 1))
        power++;
    const char *name = m->imp->recording->run.step_name =
        pl_format(m->time_unit == 'B' ? "churned %sbyte"
                  : power             ? "%s-instruction"
                                      : "%sinstruction",
                  prefixes[power]);
    importer_note(m->imp,
                  "The file has no clock: it counts %s, so rates are per %s. For rates per hour, "
                  "run massif with --time-unit=ms.",
                  m->time_unit == 'B' ? "bytes allocated and freed" : "instructions", name);
    return pow(1000, (double)power);
}

static bool read_file(massif_file *m, pl_error *err)
{
    for (const char *line; (line = pl_input_line(m->in));)
        if (!read_line(m, line, err))
            return false;
    if (!pl_input_finished(m->in, err))
        return false;
    if (m->awaits_root || m->open.count)
        return pl_input_fail(m->in, err, "the file is cut short in the middle of a tree");
    if (!m->heap.count || !m->time_unit)
        return pl_input_fail(m->in, err,
                             "expected massif's time_unit and snapshots, but found none");
    pl_recording *recording = m->imp->recording;
    importer_note(m->imp, "Read %zu snapshots from %s, as massif's output; %zu have call stacks.",
                  m->heap.count, pl_input_name(m->in), recording->profile.snapshots.count);
    drop_teardown(m);
    double step = choose_step(m);
    PL_EACH (reading, m->heap)
        reading->time_s /= step;
    PL_EACH (snapshot, recording->profile.snapshots)
        snapshot->time_s /= step;
    recording->profile.partial = true;
    importer_add_series(m->imp, IMPORT_HEAP, &m->heap, true);
    return true;
}

bool massif_read(importer *imp, const input_list *files, pl_error *err)
{
    if (files->count > 1)
        return pl_fail(err, "each of massif's files is a whole run; judge one at a time");
    massif_file m = { imp, *files->items, .frames.profile = &imp->recording->profile, .time = NAN };
    bool ok = pl_input_resume(m.in, err) && read_file(&m, err);
    frame_table_clear(&m.frames);
    free(m.heap.items);
    free(m.open.items);
    return ok;
}
