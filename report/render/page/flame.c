/* Flame graphs of growth after warm-up, one for each heap, as nested boxes. */
#include <string.h>

#include "report/history/baseline.h"
#include "report/render/page/parts.h"
#include "report/text/wording.h"
#include "store/model/frames.h"

/* Boxes are left out below this share of their heap's growth, and past these counts. */
#define LEAST_SHARE 0.004
enum { MOST_HEAPS = 6, MOST_BOXES = 1200, DEEPEST = 96 };

/* A stack that grew, with a cursor that moves from its outermost frame inwards. */
typedef struct {
    const pl_stack *stack;
    double bytes;
    bool blamed;
    uint32_t locations_passed, frames_passed;
    const pl_frame *source; /* of the frame last passed, or NULL */
    uint32_t name;          /* of the frame last passed; PL_NONE when there are no more */
} path;

typedef struct {
    path *paths;
    size_t count;
    double bytes, blamed_bytes;
} box;

typedef struct {
    document *d;
    const pl_profile *profile;
    pl_index name_numbers;
    pl_strings names;
    PL_LIST(bool) is_library; /* for each name */
    uint32_t *first_name; /* by location: 1 + its place in frame_names, or 0 before it is needed */
    PL_LIST(uint32_t) frame_names;
    pl_shown_frames scratch;
    double least_bytes, heap_bytes;
    size_t boxes_left;
} flame;

typedef PL_LIST(box) box_list;

static uint32_t number_name(flame *f, const char *name, const pl_shown_frame *frame)
{
    uint32_t number = pl_index_add(&f->name_numbers, name, strlen(name));
    if (number == f->names.count) {
        pl_strings_add(&f->names, name);
        PL_PUSH(f->is_library, frame && suspect_frame_is_plumbing(frame));
    }
    return number;
}

/* The numbers of a location's names, innermost first. */
static const uint32_t *names_of(flame *f, uint32_t location)
{
    if (!f->first_name[location]) {
        f->first_name[location] = 1 + f->frame_names.count;
        PL_AUTO pl_shown_frames frames = { 0 };
        pl_stack_frames(f->profile, &(pl_stack){ .locations = { &location, 1, 1 } }, &frames);
        PL_EACH (frame, frames) {
            PL_AUTO char *name = pl_frame_name(frame);
            PL_PUSH(f->frame_names, number_name(f, name, frame));
        }
    }
    return &f->frame_names.items[f->first_name[location] - 1];
}

static void step_inwards(flame *f, path *p)
{
    size_t left = p->stack->locations.count - p->locations_passed;
    if (!left) {
        p->name = PL_NONE;
        return;
    }
    uint32_t location = p->stack->locations.items[left - 1];
    size_t frames = f->profile->locations.items[location].frames.count;
    p->name = names_of(f, location)[frames ? frames - 1 - p->frames_passed : 0];
    p->source =
        frames ? &f->profile->locations.items[location].frames.items[frames - 1 - p->frames_passed]
               : NULL;
    if (++p->frames_passed >= frames) {
        p->locations_passed++;
        p->frames_passed = 0;
    }
}

/* Passes the C library's start-up frames, which would be the same three rows in every graph. */
static void step_to_main(flame *f, path *p)
{
    enum { MOST_STARTING = 4 };
    size_t count = PL_MIN(p->stack->locations.count, MOST_STARTING);
    if (!count)
        return;
    pl_stack outermost = { .locations = { &PL_LAST(p->stack->locations) + 1 - count, count,
                                          count } };
    pl_stack_frames(f->profile, &outermost, &f->scratch);
    for (size_t i = wording_frames_within_main(&f->scratch); i < f->scratch.count; i++)
        step_inwards(f, p);
}

/* Of library frames in a row, the outermost stands for all. */
static void step_to_next_box(flame *f, path *p)
{
    bool in_library = f->is_library.items[p->name];
    do
        step_inwards(f, p);
    while (in_library && p->name != PL_NONE && f->is_library.items[p->name]);
}

static int by_name(const void *a, const void *b)
{
    return PL_ORDER(((const path *)a)->name, ((const path *)b)->name);
}

static int widest_first(const void *left, const void *right)
{
    const box *a = left, *b = right;
    return a->bytes != b->bytes ? PL_ORDER(b->bytes, a->bytes) : PL_ORDER(a->paths, b->paths);
}

/* Gathers the paths into one box for each name. */
static box_list split(path *paths, size_t count)
{
    box_list boxes = { 0 };
    bool alike = true;
    for (size_t i = 1; alike && i < count; i++)
        alike = paths[i].name == paths->name;
    if (!alike)
        qsort(paths, count, sizeof *paths, by_name);
    for (size_t i = 0; i < count && paths[i].name != PL_NONE; i++) {
        if (!i || paths[i].name != paths[i - 1].name)
            PL_PUSH(boxes, (box){ .paths = &paths[i] });
        PL_LAST(boxes).count++;
        PL_LAST(boxes).bytes += paths[i].bytes;
        PL_LAST(boxes).blamed_bytes += paths[i].blamed ? paths[i].bytes : 0;
    }
    PL_SORT(boxes, widest_first);
    return boxes;
}

/* The line of the box's largest stack. The caller frees it. */
static char *source_of(const box *b)
{
    const path *largest = b->paths;
    for (size_t i = 1; i < b->count; i++)
        largest = b->paths[i].bytes > largest->bytes ? &b->paths[i] : largest;
    return largest->source ? wording_source(largest->source) : pl_strdup("");
}

static void add_box(flame *f, const box *b, double parent_bytes, size_t depth)
{
    PL_AUTO char *name = wording_place(f->names.items[b->paths->name], NULL),
                 *source = source_of(b);
    double share = 100 * b->bytes / f->heap_bytes;
    document_markup(f->d,
                    "<div class=\"%s\" style=\"width:%.2f%%\" data-share=\"%.3g\"><b "
                    "title=\"%s%s%s: +%s, %.3g%%\">%s",
                    b->blamed_bytes > b->bytes / 2 ? "leaking" : "", 100 * b->bytes / parent_bytes,
                    share, name, *source ? " at " : "", source, pl_bytes(b->bytes).text, share,
                    name);
    if (!depth)
        document_markup(f->d, ", +%s", pl_bytes(b->bytes).text);
    document_markup(f->d, "</b><div class=\"callees\">");
    for (size_t i = 0; i < b->count; i++) {
        if (depth) {
            step_to_next_box(f, &b->paths[i]);
            continue;
        }
        step_to_main(f, &b->paths[i]);
        step_inwards(f, &b->paths[i]);
    }
    PL_AUTO box_list callees = depth < DEEPEST ? split(b->paths, b->count) : (box_list){ 0 };
    PL_EACH (callee, callees) {
        if (callee->bytes >= f->least_bytes && f->boxes_left) {
            f->boxes_left--;
            add_box(f, callee, b->bytes, depth + 1);
        }
    }
    document_markup(f->d, "</div></div>");
}

static bool *mark_blamed(const findings *found)
{
    bool *blamed = pl_alloc(found->recording->profile.stacks.count, sizeof *blamed);
    PL_EACH (s, found->suspects)
        PL_EACH (stack, s->stacks)
            blamed[*stack] |= s->trend.verdict == PL_LEAK;
    return blamed;
}

static void add_graphs(flame *f, const box_list *heaps, bool open)
{
    document_heading(f->d, "Growth after warm-up, by call stack");
    document_markup(f->d,
                    "<details class=\"card\"%s><summary class=\"quiet\">Flame graph: callers above"
                    " what they call, as wide as the bytes gained, leaks in red</summary>",
                    open ? " open" : "");
    size_t shown = heaps->count < MOST_HEAPS ? heaps->count : MOST_HEAPS;
    for (size_t i = 0; i < shown; i++) {
        const box *heap = &heaps->items[i];
        f->heap_bytes = heap->bytes;
        f->least_bytes = LEAST_SHARE * heap->bytes;
        f->boxes_left = i ? MOST_BOXES / 4 : MOST_BOXES;
        document_markup(f->d, "<div class=\"flame\">");
        add_box(f, heap, heap->bytes, 0);
        document_markup(f->d, "</div>\n");
    }
    document_markup(f->d, "</details>\n");
}

void page_add_flame_graphs(document *d, const findings *found)
{
    const pl_profile *profile = &found->recording->profile;
    uint32_t baseline = growth_baseline(profile, found->warm_up_s);
    if (baseline == PL_NONE)
        return;
    flame f = { .d = d,
                .profile = profile,
                .first_name = pl_alloc(profile->locations.count, sizeof *f.first_name) };
    PL_AUTO PL_LIST(path) paths = { 0 };
    PL_AUTO bool *blamed = mark_blamed(found);
    PL_EACH (stack, profile->stacks) {
        double bytes = (double)growth_of(stack, baseline).bytes;
        if (bytes > 0 && pl_heap_unit(stack->heap) == PL_UNIT_BYTES)
            PL_PUSH(paths, (path){ stack, bytes, blamed[stack - profile->stacks.items],
                                   .name = number_name(&f, phrase_heap(stack->heap).text, NULL) });
    }
    PL_AUTO box_list heaps = split(paths.items, paths.count);
    if (heaps.count)
        add_graphs(&f, &heaps, found->verdict != PL_BOUNDED);
    free(f.first_name);
    PL_CLEAR(f.frame_names);
    PL_CLEAR(f.is_library);
    PL_CLEAR(f.scratch);
    pl_strings_clear(&f.names);
    pl_index_clear(&f.name_numbers);
}
