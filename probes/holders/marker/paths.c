#include "probes/holders/marker/paths.h"

enum {
    MOST_STEPS = 1 << 18, /* past this or MOST_DEPTH, a block joins the step before it */
    MOST_DEPTH = 24,
    MOST_MEMBERS = 8,
    ROOT_WORDS_PER_STEP = 32, /* a step ends where an array may have: within a 32nd of its words */
    MOST_CYCLE_LENGTH = 64,
    BLOCKS_AHEAD = 8, /* that are fetched before their turn */
};

typedef struct {
    const image *copy;
    const marking *marks;
    path_tree tree;
    uint32_t *step_of; /* by block */
    pl_index groups, members, tallies;
    PL_LIST(uint32_t) member_steps;
} folder;

static const image_block *block_at(const folder *f, uint32_t block)
{
    return &f->copy->blocks.items[block];
}

static uint32_t add_step(folder *f, uint32_t parent, uint32_t group, uint32_t block)
{
    uint32_t depth = parent == PL_NONE ? 0 : f->tree.steps.items[parent].depth + 1;
    PL_PUSH(f->tree.steps, (path_step){ parent, block, group, 0, depth });
    return f->tree.groups.items[group].latest_step = (uint32_t)f->tree.steps.count - 1;
}

/* One function makes the nodes of a container for many callers, but an allocator's wrapper makes
 * blocks of every size. */
static bool are_alike(const folder *f, const image_block *a, const image_block *b)
{
    if (block_stack(a) == block_stack(b) && block_stack(a) != IMAGE_NO_STACK)
        return true;
    return block_size(a) == block_size(b) &&
           f->copy->sites[block_stack(a)] == f->copy->sites[block_stack(b)];
}

/* The step on the way here that the block repeats, or PL_NONE. */
static uint32_t repeated_step(const folder *f, uint32_t parent, uint32_t block)
{
    const path_step *steps = f->tree.steps.items;
    for (uint32_t step = parent; step != PL_NONE; step = steps[step].parent)
        if (are_alike(f, block_at(f, steps[step].example), block_at(f, block)))
            return step;
    return steps[parent].depth >= MOST_DEPTH ? parent : PL_NONE;
}

/* A new group has no step yet. */
static uint32_t group_of(folder *f, uint64_t owner, uint32_t block)
{
    const image_block *b = block_at(f, block);
    uint64_t key[] = { owner, block_stack(b) != IMAGE_NO_STACK ? block_stack(b)
                                                               : WIRE_MAX_STACKS + block_size(b) };
    uint32_t group = pl_index_add(&f->groups, key, sizeof key);
    if (group == f->tree.groups.count)
        PL_PUSH(f->tree.groups, (step_group){ .first_step = PL_NONE });
    return group;
}

static uint32_t step_from_block(folder *f, mark_edge edge, uint32_t block)
{
    uint32_t parent = f->step_of[edge.from];
    if (f->tree.steps.count >= MOST_STEPS)
        return parent;
    uint32_t number = group_of(f, parent, block);
    step_group *group = &f->tree.groups.items[number];
    if (group->first_step == PL_NONE) {
        group->first_step = repeated_step(f, parent, block);
        group->folds = group->first_step != PL_NONE;
    }
    if (group->folds)
        return group->first_step;
    uint32_t key[] = { number, edge.offset };
    uint32_t member = pl_index_find(&f->members, key, sizeof key);
    if (member != PL_NONE)
        return f->member_steps.items[member];
    if (group->is_array)
        return group->latest_step;
    uint32_t step = add_step(f, parent, number, block);
    group->first_step = group->words ? group->first_step : step;
    group->is_array = ++group->words > MOST_MEMBERS;
    pl_index_add(&f->members, key, sizeof key);
    PL_PUSH(f->member_steps, step);
    return step;
}

/* Lost blocks are told apart by the stacks around their cycle. */
static uint64_t cycle_signature(const folder *f, uint32_t closer)
{
    uint64_t hash = PL_HASH_START;
    for (uint32_t block = closer, length = 0; block < MARK_ORIGIN && length < MOST_CYCLE_LENGTH;
         block = f->marks->edges[block].from, length++)
        hash = pl_hash(hash, &f->copy->sites[block_stack(block_at(f, block))], sizeof(uint32_t));
    return hash | 1ull << 63;
}

static uint32_t step_from_origin(folder *f, const mark_origin *origin, uint32_t block)
{
    const image_root *root = origin->root == PL_NONE ? NULL : &f->copy->roots.items[origin->root];
    bool has_variables = root && root->kind != ROOT_MAPPING && root->kind != ROOT_KERNEL;
    uint64_t owner = !root           ? cycle_signature(f, origin->closer)
                     : has_variables ? 2ull << 32 | origin->root
                                     : 1ull << 32 | root->kind;
    uint32_t number = group_of(f, owner, block);
    step_group *group = &f->tree.groups.items[number];
    bool splits =
        has_variables && group->words >= group->next_step_at && f->tree.steps.count < MOST_STEPS;
    if (!group->words++ || splits) {
        uint32_t step = add_step(f, PL_NONE, number, block);
        group->first_step = group->words > 1 ? group->first_step : step;
        group->next_step_at = group->words + group->words / ROOT_WORDS_PER_STEP;
    }
    group->is_array = group->words > MOST_MEMBERS;
    return group->latest_step;
}

static void tally(folder *f, uint32_t step, uint32_t block, bool lost)
{
    uint32_t key[] = { step, block_stack(block_at(f, block)) };
    uint32_t number = pl_index_add(&f->tallies, key, sizeof key);
    if (number == f->tree.tallies.count)
        PL_PUSH(f->tree.tallies, (path_tally){ step, key[1], block, 0, lost });
    f->tree.tallies.items[number].bytes += (int64_t)block_size(block_at(f, block));
    f->tree.steps.items[step].blocks++;
}

/* Inlined, since GCC drops a call that only prefetches. */
static inline __attribute__((always_inline)) void fetch_ahead(const folder *f,
                                                              const uint32_t *ahead)
{
    __builtin_prefetch(&f->marks->edges[ahead[BLOCKS_AHEAD]]);
    __builtin_prefetch(block_at(f, *ahead));
    __builtin_prefetch(&f->step_of[*ahead]);
    if (f->marks->edges[*ahead].from < MARK_ORIGIN)
        __builtin_prefetch(&f->step_of[f->marks->edges[*ahead].from]);
}

path_tree paths_fold(const image *copy, const marking *marks)
{
    folder f = { .copy = copy, .marks = marks };
    f.step_of = pl_resize(NULL, copy->blocks.count + 1, sizeof *f.step_of);
    for (size_t i = 0; i < copy->blocks.count; i++) {
        if (i + 2 * (size_t)BLOCKS_AHEAD < copy->blocks.count)
            fetch_ahead(&f, marks->order + i + BLOCKS_AHEAD);
        uint32_t block = marks->order[i];
        mark_edge edge = marks->edges[block];
        f.step_of[block] =
            edge.from < MARK_ORIGIN
                ? step_from_block(&f, edge, block)
                : step_from_origin(&f, &marks->origins.items[edge.from - MARK_ORIGIN], block);
        tally(&f, f.step_of[block], block, i >= marks->reached);
    }
    free(f.step_of);
    pl_index_clear(&f.groups);
    pl_index_clear(&f.members);
    pl_index_clear(&f.tallies);
    PL_CLEAR(f.member_steps);
    return f.tree;
}
