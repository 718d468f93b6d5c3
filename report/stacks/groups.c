#include "report/stacks/groups.h"

#include <math.h>

#include "report/stacks/holding.h"
#include "report/stats/thresholds.h"
#include "store/model/runtime.h"

/* How many of the functions further out, and of the largest holdings, are searched. */
enum { CALLERS_TRIED = 24, MOVES_TRIED = 8 };

typedef struct {
    members *all;
    stack_tally sum;
    stack_groups groups;
} finder;

static bool is_proven(const members *all, const screening *s)
{
    /* The series take half of the allowance, unless they are too short to speak. A handful of
     * blocks can line up in any stack that changes at all. */
    double allowed = FALSE_ALARMS / (all->line->moments.count < FEWEST_READINGS ? 1 : 2);
    return s->steady.p_value *
               fmax(all->comparisons, s->handful ? (double)all->changed.count : 0) <=
           allowed;
}

static stack_group group_of(finder *f, member_list list, uint64_t site)
{
    stack_group group = { .screened = list.items[0]->screened,
                          .suppressed = list.items[0]->suppressed,
                          .site = site };
    PL_EACH (m, list)
        PL_PUSH(group.stacks, (*m)->stack);
    if (list.count > 1) {
        stack_history history = tally_stacks(&f->sum, f->all->line, group.stacks);
        group.screened = screening_of(&history, f->all->line->recording->criteria.min_growth_bytes);
    }
    group.proven = is_proven(f->all, &group.screened);
    return group;
}

/* Unless it may be losing blocks, a group that has not grown is not listed, nor a handful of blocks
 * that rose by luck. */
static void take(finder *f, member_list list, stack_group group)
{
    const screening *s = &group.screened;
    bool is_losing = s->keeps_old && holding_is_told_by_age(list.items[0]->record->heap);
    PL_EACH (m, list) {
        (*m)->grouped = true;
        is_losing |= holding_is_still_losing(f->all->line->recording, &(*m)->record->marks);
    }
    bool luck =
        s->growth == GROWTH_STEADY && s->handful && !group.proven && !s->steady.by_survivors;
    if ((s->growth == GROWTH_NONE || luck) && !is_losing)
        PL_CLEAR(group.stacks);
    else
        PL_PUSH(f->groups, group);
}

static bool is_proven_together(finder *f, member_list list)
{
    stack_group group = group_of(f, list, 0);
    PL_CLEAR(group.stacks);
    return group.proven;
}

static bool take_if_proven(finder *f, member_list list, uint64_t site)
{
    bool proven = is_proven_together(f, list);
    if (proven)
        take(f, list, group_of(f, list, site));
    return proven;
}

/* Stacks that differ only in their lines are one. */
static void take_by_names(void *context, member_list list)
{
    for (size_t first = 0, end = 0; first < list.count; first = end) {
        while (end < list.count && list.items[end]->names == list.items[first]->names)
            end++;
        member_list same = { list.items + first, end - first, 0 };
        take(context, same, group_of(context, same, same.items[0]->site));
    }
}

/* Its samples are too few to share out among a function's paths, so each function is one suspect.
 */
static bool is_script(member_list list)
{
    return pl_runtime_of_heap(list.items[0]->record->heap) != PL_RUNTIMES;
}

static int most_held_first(const void *a, const void *b)
{
    const member *x = *(member *const *)a, *y = *(member *const *)b;
    return x->held.bytes != y->held.bytes ? PL_ORDER(y->held.bytes, x->held.bytes)
                                          : PL_ORDER(x->stack, y->stack);
}

static void add_rest_of_site(member_list *chosen, member_list list, uint64_t site)
{
    PL_EACH (m, *chosen)
        (*m)->grouped = true;
    PL_EACH (m, list)
        if ((*m)->site == site && !(*m)->grouped)
            PL_PUSH(*chosen, *m);
}

static void take_moved_buffers(void *context, member_list list)
{
    finder *f = context;
    PL_SORT(list, most_held_first);
    PL_AUTO member_list chain = { 0 };
    for (size_t i = 0, tried = 0; i < list.count && tried < MOVES_TRIED; i++) {
        const member *holder = list.items[i];
        if (holder->grouped || !holder->held.bytes)
            continue;
        PL_AUTO stack_list stacks =
            moves_trace(&f->all->released, f->all->line, holder->stack, holder->family);
        tried += holder->screened.late_bytes > 0;
        chain.count = 0;
        PL_EACH (stack, stacks)
            PL_EACH (m, list)
                if ((*m)->stack == *stack && !(*m)->grouped)
                    PL_PUSH(chain, *m);
        if (chain.count <= 1)
            continue;
        if (is_script(chain))
            add_rest_of_site(&chain, list, holder->site);
        take(f, chain, group_of(f, chain, holder->site));
    }
}

/* The stacks of a roll-up are never picked for having grown: those that hold a cache's entries at
 * the end have all grown, and only the others show the entries that they replaced. */
static void take_leaks_of_site(void *context, member_list list)
{
    finder *f = context;
    PL_AUTO member_list leaking = { 0 }, rest = { 0 };
    size_t paths = 0;
    PL_EACH (m, list)
        if (is_proven(f->all, &(*m)->screened)) {
            paths += !leaking.count || PL_LAST(leaking)->names != (*m)->names;
            PL_PUSH(leaking, *m);
        } else if ((*m)->screened.growth != GROWTH_EARLY || list.count > FEW_PATHS) {
            PL_PUSH(rest, *m);
        }
    uint64_t site = list.items[0]->site;
    bool many = paths > FEW_PATHS, spread = many || (rest.count > 1 && is_proven_together(f, rest));
    if (is_script(list) && (paths || is_proven_together(f, list)))
        take(f, list, group_of(f, list, site));
    else if (!(spread && take_if_proven(f, list, site)) &&
             !(many && take_if_proven(f, leaking, site)))
        take_by_names(f, leaking);
}

/* A function anywhere in the stacks of one family, with what they gained beneath it. */
typedef struct {
    uint64_t function;
    double gain, depth_sum;
    size_t stacks;
    const member *latest;
} caller;

/* By the functions' numbers. */
static caller *weigh_callers(const members *all, member_list list)
{
    caller *found = pl_alloc(all->functions.entries.count, sizeof *found);
    PL_EACH (m, list) {
        const pl_stack *stack = (*m)->record;
        for (size_t depth = 0; depth < stack->locations.count; depth++) {
            const location_facts *facts = &all->locations[stack->locations.items[depth]];
            caller *c = &found[facts->function_number];
            if (facts->functions[0] && c->latest != *m) /* else it is recursion */
                *c = (caller){ facts->functions[0], c->gain + (*m)->screened.late_bytes,
                               c->depth_sum + (double)depth, c->stacks + 1, *m };
        }
    }
    return found;
}

/* For each stack of the list, a bit for each of these callers that it passes through. */
static uint32_t *callers_of_each(const members *all, member_list list, const caller *callers,
                                 size_t count)
{
    PL_AUTO uint32_t *bits = pl_alloc(all->functions.entries.count, sizeof *bits);
    uint32_t *passes = pl_alloc(list.count, sizeof *passes);
    for (size_t i = 0; i < count; i++)
        bits[pl_index_find(&all->functions, &callers[i].function, sizeof(uint64_t))] = 1u << i;
    for (size_t i = 0; count && i < list.count; i++)
        PL_EACH (location, list.items[i]->record->locations)
            passes[i] |= bits[all->locations[*location].function_number];
    return passes;
}

static int by_gain(const void *a, const void *b)
{
    const caller *x = a, *y = b;
    return x->gain != y->gain ? PL_ORDER(y->gain, x->gain) : PL_ORDER(x->depth_sum, y->depth_sum);
}

static int innermost_first(const void *a, const void *b)
{
    const caller *x = a, *y = b;
    return PL_ORDER(x->depth_sum / (double)x->stacks, y->depth_sum / (double)y->stacks);
}

/* Growth that is too thin to see in any one function may show beneath a caller that they share. */
static void take_leaks_of_callers(void *context, member_list list)
{
    finder *f = context;
    PL_AUTO caller *found = weigh_callers(f->all, list);
    size_t tried = 0;
    for (size_t i = 0; i < f->all->functions.entries.count; i++)
        if (found[i].gain > 0 && found[i].stacks > FEW_PATHS)
            found[tried++] = found[i];
    qsort(found, tried, sizeof *found, by_gain);
    tried = PL_MIN(tried, CALLERS_TRIED);
    qsort(found, tried, sizeof *found, innermost_first);
    PL_AUTO uint32_t *passes = callers_of_each(f->all, list, found, tried);
    PL_AUTO member_list beneath = { 0 };
    for (const caller *c = found; c < found + tried; c++) {
        size_t gaining = beneath.count = 0;
        PL_EACH (m, list)
            if (passes[m - list.items] >> (c - found) & 1 && !(*m)->grouped) {
                gaining += (*m)->screened.late_bytes > 0;
                PL_PUSH(beneath, *m);
            }
        if (gaining > FEW_PATHS)
            take_if_proven(f, beneath, c->function);
    }
}

/* Java builds one object through factories and constructors. Where most growth is spread over
 * several of them, the innermost function that they share is the one that made the object. */
static void take_object_graph(void *context, member_list list)
{
    enum { DEEPEST = 7 };
    finder *f = context;
    if (pl_runtime_of_heap(list.items[0]->record->heap) != PL_RUNTIME_JVM)
        return;
    double gain = 0;
    PL_EACH (m, list)
        gain += (*m)->screened.late_bytes;
    PL_AUTO caller *found = weigh_callers(f->all, list);
    const caller *maker = NULL;
    for (const caller *c = found; c < found + f->all->functions.entries.count; c++)
        if (gain > 0 && c->gain >= MOST_SHARE * gain &&
            c->depth_sum <= DEEPEST * (double)c->stacks &&
            (!maker || c->gain > (1 + SMALL_SHARE) * maker->gain ||
             (maker->gain <= (1 + SMALL_SHARE) * c->gain && innermost_first(c, maker) < 0)))
            maker = c;
    PL_AUTO member_list beneath = { 0 };
    PL_AUTO_OF(pl_index) sites = { 0 };
    PL_AUTO uint32_t *passes = callers_of_each(f->all, list, maker, maker != NULL);
    PL_EACH (m, list)
        if (passes[m - list.items]) {
            PL_PUSH(beneath, *m);
            if ((*m)->screened.late_bytes > 0)
                pl_index_add(&sites, &(*m)->site, sizeof(*m)->site);
        }
    if (maker && sites.entries.count >= FEW_PATHS)
        take(f, beneath, group_of(f, beneath, maker->function));
}

static void take_rest_of_site(void *context, member_list list)
{
    if (is_script(list))
        take(context, list, group_of(context, list, list.items[0]->site));
    else
        take_by_names(context, list);
}

/* A cache that is filled along many paths is judged as one: each path by itself is only noise. */
static void take_thin_paths(void *context, member_list list)
{
    double total = 0;
    PL_EACH (m, list)
        total += (double)(*m)->held.bytes;
    PL_AUTO member_list thin = { 0 };
    PL_EACH (m, list)
        if ((*m)->screened.growth < GROWTH_RECENT ||
            ((*m)->held.blocks < MANY_BLOCKS && (double)(*m)->held.bytes <= total / FEW_PATHS))
            PL_PUSH(thin, *m);
    if (thin.count > FEW_PATHS && !is_script(list))
        take(context, thin, group_of(context, thin, list.items[0]->site));
}

stack_groups stack_groups_find(members *all)
{
    finder f = { .all = all };
    const pl_profile *profile = &all->line->recording->profile;
    if (!profile->partial)
        members_visit(all, EACH_FAMILY, take_moved_buffers, &f);
    /* Another tool's stacks keep their own ids, and few snapshots cannot prove a roll-up. */
    if (all->line->moments.count >= FEWEST_READINGS && !profile->ages_estimated) {
        members_visit(all, EACH_FAMILY, take_object_graph, &f);
        members_visit(all, EACH_SITE, take_leaks_of_site, &f);
        members_visit(all, EACH_FAMILY, take_leaks_of_callers, &f);
        members_visit(all, EACH_SITE, take_thin_paths, &f);
    }
    members_visit(all, EACH_SITE, take_rest_of_site, &f);
    stack_tally_clear(&f.sum);
    return f.groups;
}

void stack_groups_clear(stack_groups *groups)
{
    PL_EACH (group, *groups)
        PL_CLEAR(group->stacks);
    PL_CLEAR(*groups);
}
