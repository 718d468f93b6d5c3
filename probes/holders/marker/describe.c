#include "probes/holders/marker/describe.h"

#include <inttypes.h>

#include "probes/holders/marker/type_names.h"
#include "store/base/text.h"
#include "store/model/frames.h"

enum {
    ALLOCATOR_FRAMES = 3, /* without optimisation, `allocate` is a frame of its own */
    MOST_HEADER_BYTES = 32,
    MOST_INDIRECTIONS = 3,
    MOST_CYCLE_MEMBERS = 8,
};

static const char NAMELESS[] = "block";

/* What a block is. */
typedef struct {
    char *name;      /* or NULL */
    debug_type type; /* or unknown */
    uint64_t start;  /* of the object, within the block */
    bool is_array;
} object;

/* The way to a step's blocks. For as long as it leads through single objects it is one expression,
 * the variable; from the first collection on, arrows join its parts. */
typedef struct {
    bool known;
    pl_holder_kind kind;
    char *text, *variable; /* the variable is NULL for a place */
    bool is_expression;
    int indirections;
    debug_type pointee;
} route;

struct describer {
    const image *copy;
    const marking *marks;
    const path_tree *tree;
    catalog *known;
    probed_process *process;
    names *names;
    route *routes; /* by step */
};

describer *describer_open(const image *copy, const marking *marks, const path_tree *tree,
                          catalog *known, probed_process *process)
{
    describer *d = PL_NEW(describer);
    *d = (describer){
        .copy = copy, .marks = marks, .tree = tree, .known = known, .process = process
    };
    d->names = names_open(copy);
    d->routes = pl_alloc(tree->steps.count + 1, sizeof *d->routes);
    return d;
}

/* False past the stack's last frame. */
static bool frame_of(describer *d, uint32_t block, size_t depth, return_address *frame)
{
    uint32_t own = block_stack(&d->copy->blocks.items[block]);
    if (own == IMAGE_NO_STACK)
        return false;
    uint32_t number = catalog_malloc_stack(d->known, d->process, own);
    const catalog *known = d->known;
    const catalog_stack *stack = &known->stacks.items[number];
    if (depth >= stack->depth)
        return false;
    heap_frame at = known->locations.items[known->stack_locations.items[stack->first + depth]];
    *frame = (return_address){ at.module == PL_NONE ? NULL : known->modules.items[at.module].path,
                               at.offset };
    return true;
}

/* For a block of unknown type. */
static char *name_by_maker(describer *d, uint32_t block)
{
    return_address frame;
    for (size_t depth = 0; frame_of(d, block, depth, &frame); depth++) {
        PL_AUTO char *function = names_function_at(d->names, frame);
        pl_shown_frame shown = { .source.function = function,
                                 .module = frame.module ? pl_file_name(frame.module) : NULL };
        bool plumbing = suspect_frame_is_plumbing(&shown);
        PL_AUTO char *shortened = function && !plumbing ? function_name_shorten(function) : NULL;
        char *name = shortened ? pl_format("block from %s", shortened) : NULL;
        if (name)
            return name;
        if (!plumbing)
            break;
    }
    return pl_strdup(NAMELESS);
}

/* By its virtual table, else by what its allocator returns, else by the pointer that led to it. */
static object object_of(describer *d, uint32_t number, debug_type pointee)
{
    const image_block *block = &d->copy->blocks.items[number];
    object o = { 0 };
    PL_AUTO char *name = names_class_of(d->names, image_word_at(d->copy, block->address), &o.type);
    return_address frame;
    for (size_t depth = 0;
         !o.type.entry && depth < ALLOCATOR_FRAMES && frame_of(d, number, depth, &frame); depth++)
        o.type = names_allocated_at(d->names, frame);
    uint64_t pointer = image_word_at(d->copy, mark_edge_address(d->marks, d->copy, number));
    if (!o.type.entry && pointee.entry && pointer - block->address < block_size(block)) {
        o.type = pointee;
        o.start = pointer - block->address;
    }
    uint64_t size = names_type_size(o.type), room = block_size(block) - o.start;
    o.is_array =
        size && room >= 2 * size && room % size == 0 && (!name || o.type.entry != pointee.entry);
    name = name || o.start > MOST_HEADER_BYTES ? name : names_type(o.type);
    o.name = name ? type_name_shorten(name) : NULL;
    return o;
}

/* Its members are NULL if the object's type does not reach that far. */
static named_word word_of(const object *o, uint64_t offset)
{
    uint64_t size = names_type_size(o->type);
    if (!o->type.entry || offset < o->start || (!o->is_array && size && offset - o->start >= size))
        return (named_word){ 0 };
    return names_word_in(o->type, o->is_array ? (offset - o->start) % size : offset - o->start);
}

/* "Voice.samples"; NULL for the inside of a container. */
static char *name_link(describer *d, uint32_t block, const object *o, const named_word *word)
{
    if (word->owner) {
        char *owner = type_name_shorten(word->owner),
             *link = pl_format("%s%s", owner, word->members);
        free(owner);
        return link;
    }
    if (word->members || names_type_is_library(o->type))
        return NULL;
    return o->name && !o->type.entry ? pl_strdup(o->name) : name_by_maker(d, block);
}

/* A repeat says nothing new. Accepts NULL for either. */
static char *joined(const char *path, const char *link)
{
    if (!path || !link)
        return pl_strdup(path ? path : link);
    const char *tail = pl_ends_with(path, link) ? path + strlen(path) - strlen(link) : NULL;
    return tail && tail > path && tail[-1] == ' ' ? pl_strdup(path)
                                                  : pl_format("%s -> %s", path, link);
}

static void clear_link(object *o, named_word *word)
{
    free(o->name);
    free(word->owner);
    free(word->members);
}

static route route_from_root(describer *d, const path_step *step, const mark_origin *origin)
{
    const image_root *root = &d->copy->roots.items[origin->root];
    const step_group *group = &d->tree->groups.items[step->group];
    named_root name = names_root(d->names, root, origin->address);
    route r = { .kind = PL_HOLDER_HELD, .text = name.text, .pointee = name.pointee };
    if (name.kind == NAMED_SYMBOL) {
        uint64_t first =
            mark_edge_address(d->marks, d->copy, d->tree->steps.items[group->first_step].example);
        uint64_t offset =
            (group->is_array ? PL_MAX(first, name.start) : origin->address) - name.start;
        r.text = offset ? pl_format("%s+0x%" PRIx64, name.text, offset) : pl_strdup(name.text);
        free(name.text);
    }
    r.variable = name.kind == NAMED_PLACE ? NULL : pl_strdup(r.text);
    r.is_expression = r.variable && !group->is_array;
    if (!r.variable && (root->kind == ROOT_STACK || root->kind == ROOT_REGISTERS) &&
        mark_is_lone_stack_word(d->copy, step->example))
        r.kind = PL_HOLDER_UNCERTAIN;
    return r;
}

/* The links around a cycle, in order; they may be fewer than its blocks. */
static pl_strings links_of_cycle(describer *d, const mark_origin *origin)
{
    PL_AUTO PL_LIST(uint32_t) blocks = { 0 };
    for (uint32_t block = origin->closer; block < MARK_ORIGIN; block = d->marks->edges[block].from)
        PL_PUSH(blocks, block);
    pl_strings links = { 0 };
    debug_type pointee = { 0 };
    for (size_t i = blocks.count; i-- && links.count < MOST_CYCLE_MEMBERS;) {
        uint32_t block = blocks.items[i];
        uint64_t address =
            i ? mark_edge_address(d->marks, d->copy, blocks.items[i - 1]) : origin->address;
        object o = object_of(d, block, pointee);
        named_word word = word_of(&o, address - d->copy->blocks.items[block].address);
        char *link = name_link(d, block, &o, &word);
        if (link)
            PL_PUSH(links, link);
        pointee = word.pointee;
        clear_link(&o, &word);
    }
    return links;
}

/* One link alone is a container whose nodes point back to it, and links without names would make
 * all cycles one. A cycle reads the same from whichever block it was entered. */
static route route_from_lost(describer *d, const mark_origin *origin)
{
    PL_AUTO_OF(pl_strings) links = links_of_cycle(d, origin);
    bool is_named = false;
    PL_EACH (link, links)
        is_named |= strcmp(*link, NAMELESS) != 0;
    route r = { .kind = links.count > 1 && is_named ? PL_HOLDER_CYCLE : PL_HOLDER_LOST };
    size_t first = 0;
    for (size_t i = 1; i < links.count; i++)
        first = strcmp(links.items[i], links.items[first]) < 0 ? i : first;
    pl_buffer text = { 0 };
    for (size_t i = 0; r.kind == PL_HOLDER_CYCLE && i < links.count; i++)
        pl_buffer_printf(&text, "%s%s", i ? " -> " : "cycle of ",
                         links.items[(first + i) % links.count]);
    r.text = text.bytes;
    r.variable = pl_strdup(r.text);
    return r;
}

static const route *route_to(describer *d, uint32_t number);

static route route_from_step(describer *d, const path_step *step)
{
    const route *before = route_to(d, step->parent);
    const path_step *parent = &d->tree->steps.items[step->parent];
    mark_edge edge = d->marks->edges[step->example];
    object o = object_of(d, edge.from, before->pointee);
    named_word word = word_of(&o, edge.offset);
    route r = *before;
    r.pointee = word.pointee;
    bool is_single = before->is_expression && parent->blocks == 1 && !o.is_array;
    bool in_array = d->tree->groups.items[step->group].is_array;
    if (is_single && word.members) {
        r.text = pl_format("%s%s", before->text, word.members);
    } else if (is_single && !in_array && !names_type_is_library(o.type) &&
               r.indirections++ < MOST_INDIRECTIONS) {
        r.text = pl_format("[%s]+0x%" PRIx32, before->text, edge.offset);
    } else {
        PL_AUTO char *link =
            before->kind == PL_HOLDER_CYCLE ? NULL : name_link(d, edge.from, &o, &word);
        r.text = joined(before->text, link);
        is_single = false;
    }
    r.variable = is_single ? r.text : before->variable;
    r.is_expression = is_single && !in_array;
    clear_link(&o, &word);
    return r;
}

/* Routes last as long as the process. */
static const route *route_to(describer *d, uint32_t number)
{
    route *r = &d->routes[number];
    if (r->known)
        return r;
    const path_step *step = &d->tree->steps.items[number];
    if (step->parent != PL_NONE) {
        *r = route_from_step(d, step);
    } else {
        const mark_origin *origin =
            &d->marks->origins.items[d->marks->edges[step->example].from - MARK_ORIGIN];
        *r =
            origin->root == PL_NONE ? route_from_lost(d, origin) : route_from_root(d, step, origin);
    }
    r->known = true;
    return r;
}

/* The stack of the nearest block on the way that has another. */
static uint32_t referrer_of(const describer *d, const path_tally *tally)
{
    uint32_t block = d->marks->edges[tally->example].from;
    uint32_t stack =
        block < MARK_ORIGIN ? block_stack(&d->copy->blocks.items[block]) : IMAGE_NO_STACK;
    return stack == IMAGE_NO_STACK || stack == tally->stack ? PL_NONE : stack;
}

pl_holder describe_path(describer *d, const path_tally *tally, char **type)
{
    const route *r = route_to(d, tally->step);
    object o = object_of(d, tally->example, r->pointee);
    /* The parts of a container that hold no object of the program have no name worth reading. */
    bool internal = o.name && *o.name == '_' && names_type_is_library(o.type);
    *type = !o.name || internal ? NULL : pl_format("%s%s", o.name, o.is_array ? "[]" : "");
    free(o.name);
    return (pl_holder){ .kind = r->kind,
                        .path = joined(r->text, r->kind == PL_HOLDER_CYCLE ? NULL : *type),
                        .variable = pl_strdup(r->variable),
                        .referrer = referrer_of(d, tally) };
}
