#include "report/stacks/groups.h"

#include <math.h>
#include <string.h>

#include "report/stacks/suppressions.h"
#include "report/trend/trend.h"
#include "store/model/frames.h"

static const double FALSE_ALARMS = 0.01;
static const double HANDOVER_SLACK = 0.02;

enum {
    MOST_APART = 3,      /* more leaks than this in one function are told as one */
    WRAPPER_CALLERS = 3, /* a function with this many innocent callers only passes requests on */
    THIN_BLOCKS = 30,    /* fewer say little about one stack */
    CALLERS_TRIED = 24,  /* functions further out at which a scattered leak is looked for */
};

/* A stack whose usage changed. */
typedef struct {
    uint32_t stack;
    uint32_t family; /* its heap, and whether it is suppressed: no group spans two */
    bool suppressed, taken;
    uint64_t names;        /* of all its frames */
    uint64_t site, caller; /* its headline and the next frame that is not plumbing, or 0 */
    double neighbour_full_at;
    double late_gain; /* over the second half */
    survival_result growth;
} member;

typedef PL_LIST(member *) members;

/* What is worked out once for each location, as thousands of stacks share it. */
typedef struct {
    bool known, suppressed;
    uint64_t names;
    uint64_t functions[2];    /* the innermost two that are not plumbing, or 0 */
    uint32_t function_number; /* of the first of them */
    uint64_t innermost;
} location_facts;

typedef struct {
    const timeline *line;
    const pl_profile *profile;
    location_facts *known; /* by location */
    pl_index functions;
    PL_LIST(member) all;
    PL_LIST(member) still; /* the stacks whose usage did not change */
    double rivals;         /* how many stacks share the allowance of false alarms */
    tally sum;
    pl_shown_frames frames;
    stack_groups groups;
} finder;

/* The stacks share half of the run's false alarms, or all where the series are too short to speak.
 */
static bool is_proven(const finder *f, const survival_result *growth)
{
    double share = f->line->moments.count < TREND_FEWEST_READINGS ? 1 : 0.5;
    /* A handful of blocks can line up in any stack that changes at all. */
    double rivals = growth->slight ? fmax(f->rivals, (double)f->all.count) : f->rivals;
    return growth->pattern == SURVIVAL_STEADY && growth->chance * rivals <= FALSE_ALARMS * share;
}

static survival_result judge(finder *f, const uint32_t *stacks, size_t count)
{
    survival_input input = tally_stacks(&f->sum, f->line, stacks, count);
    return survival_judge(&input);
}

static location_facts study(finder *f, uint32_t location, const pl_strings *patterns)
{
    location_facts facts = { .known = true, .names = PL_HASH_START };
    facts.suppressed =
        patterns->count &&
        suppressions_match(patterns, f->profile, &f->profile->locations.items[location]);
    pl_stack_frames(f->profile, &(pl_stack){ .locations = { &location, 1, 1 } }, &f->frames);
    facts.innermost = suspect_frame_hash(PL_HASH_START, f->frames.items);
    size_t found = 0;
    PL_EACH (frame, f->frames) {
        facts.names = suspect_frame_hash(facts.names, frame);
        if (found < PL_COUNT(facts.functions) && !suspect_frame_is_plumbing(frame))
            facts.functions[found++] = suspect_frame_hash(PL_HASH_START, frame);
    }
    facts.function_number = pl_index_add(&f->functions, facts.functions, sizeof(uint64_t));
    return facts;
}

static void name_member(finder *f, member *m, const pl_strings *patterns)
{
    const pl_stack *stack = &f->profile->stacks.items[m->stack];
    m->names = pl_hash(PL_HASH_START, stack->label, stack->label ? strlen(stack->label) : 0);
    PL_EACH (location, stack->locations) {
        location_facts *facts = &f->known[*location];
        if (!facts->known)
            *facts = study(f, *location, patterns);
        m->suppressed |= facts->suppressed;
        m->names = pl_hash(m->names, &facts->names, sizeof facts->names);
        for (size_t i = 0; i < PL_COUNT(facts->functions) && !m->caller; i++)
            if (facts->functions[i] && facts->functions[i] != m->site)
                *(m->site ? &m->caller : &m->site) = facts->functions[i];
    }
    if (!m->site)
        m->site = stack->locations.count ? f->known[stack->locations.items[0]].innermost : m->names;
}

static void gather_members(finder *f)
{
    const timeline *line = f->line;
    uint32_t first = line->moments.items[0].snapshot, last = PL_LAST(line->moments).snapshot;
    uint32_t middle = line->moments.items[(line->moments.count - 1) / 2].snapshot;
    pl_strings patterns = suppressions_parse(line->recording->criteria.suppressions);
    pl_index heaps = { 0 };
    for (uint32_t i = 0; i < f->profile->stacks.count; i++) {
        const pl_stack *stack = &f->profile->stacks.items[i];
        if (!stack->usage.count || (PL_LAST(stack->usage).snapshot <= first && first < last)) {
            PL_PUSH(f->still, (member){ .stack = i });
            name_member(f, &PL_LAST(f->still), &patterns);
            continue;
        }
        member m = { .stack = i, .growth = judge(f, &i, 1) };
        if (first == last) /* all that one snapshot can do is rank */
            m.growth =
                (survival_result){ SURVIVAL_UNCLEAR, f->sum.points.items[0].bytes, .chance = 1 };
        name_member(f, &m, &patterns);
        m.family = 2 * pl_index_add(&heaps, stack->heap, strlen(stack->heap)) + m.suppressed;
        m.late_gain =
            (double)(pl_stack_usage_at(stack, last).bytes - pl_stack_usage_at(stack, middle).bytes);
        /* One that merely fluctuates is far less likely to pass for a leak than one that grows. */
        if (m.growth.pattern >= SURVIVAL_UNCLEAR)
            f->rivals += 1;
        else if (PL_LAST(stack->usage).snapshot > middle)
            f->rivals += 0.05;
        PL_PUSH(f->all, m);
    }
    f->rivals = fmax(f->rivals, 1);
    pl_index_clear(&heaps);
    pl_strings_clear(&patterns);
}

static stack_group group_of(finder *f, member *const *list, size_t count, uint64_t site)
{
    stack_group group = { .suppressed = list[0]->suppressed,
                          .site = site,
                          .neighbour_full_at = list[0]->neighbour_full_at };
    for (size_t i = 0; i < count; i++)
        PL_PUSH(group.stacks, list[i]->stack);
    group.growth = count == 1 ? list[0]->growth : judge(f, group.stacks.items, count);
    group.proven = is_proven(f, &group.growth);
    return group;
}

/* A group that has not grown is not listed. */
static void take(finder *f, member *const *list, stack_group group)
{
    for (size_t i = 0; i < group.stacks.count; i++)
        list[i]->taken = true;
    bool few = f->line->moments.count < SURVIVAL_MANY_SNAPSHOTS;
    bool luck = few && group.growth.pattern == SURVIVAL_STEADY && group.growth.slight &&
                !group.proven && !group.growth.blocks_stay;
    if (group.growth.pattern == SURVIVAL_LEVEL || luck)
        PL_CLEAR(group.stacks);
    else
        PL_PUSH(f->groups, group);
}

static bool take_if_proven(finder *f, member *const *list, size_t count, uint64_t site)
{
    if (!count)
        return false;
    stack_group group = group_of(f, list, count, site);
    if (group.proven)
        take(f, list, group);
    else
        PL_CLEAR(group.stacks);
    return group.proven;
}

static int by_family(const void *a, const void *b)
{
    const member *x = *(member *const *)a, *y = *(member *const *)b;
    return x->family != y->family ? PL_ORDER(x->family, y->family) : PL_ORDER(x->stack, y->stack);
}

static int by_site(const void *a, const void *b)
{
    const member *x = *(member *const *)a, *y = *(member *const *)b;
    return x->family != y->family ? PL_ORDER(x->family, y->family)
           : x->site != y->site   ? PL_ORDER(x->site, y->site)
           : x->names != y->names ? PL_ORDER(x->names, y->names)
                                  : PL_ORDER(x->stack, y->stack);
}

typedef void member_visitor(finder *f, member **list, size_t count);
typedef enum { EACH_FAMILY, EACH_SITE } grouping;

/* Visits those that are not in a group yet. */
static void visit_members(finder *f, grouping by, member_visitor *visit)
{
    members sorted = { 0 };
    PL_EACH (m, f->all)
        if (!m->taken)
            PL_PUSH(sorted, m);
    if (by == EACH_SITE)
        PL_SORT(sorted, by_site);
    else
        PL_SORT(sorted, by_family);
    for (size_t start = 0, end = 0; start < sorted.count; start = end) {
        while (end < sorted.count && sorted.items[end]->family == sorted.items[start]->family &&
               (by == EACH_FAMILY || sorted.items[end]->site == sorted.items[start]->site))
            end++;
        visit(f, sorted.items + start, end - start);
    }
    PL_CLEAR(sorted);
}

static void add_still_callers(finder *f, const member *like, pl_index *callers)
{
    const pl_stack *stacks = f->profile->stacks.items;
    PL_EACH (m, f->still)
        if (m->site == like->site && !strcmp(stacks[m->stack].heap, stacks[like->stack].heap))
            pl_index_add(callers, &m->caller, sizeof m->caller);
}

/* A wrapper that its name does not give away: it serves many, and only a few of them leak. */
static void pass_over_wrapper(finder *f, member **list, size_t count)
{
    pl_index callers = { 0 };
    for (size_t i = 0; i < count; i++)
        if (list[i]->growth.pattern == SURVIVAL_STEADY)
            pl_index_add(&callers, &list[i]->caller, sizeof list[i]->caller);
    size_t guilty = callers.entries.count;
    for (size_t i = 0; i < count; i++)
        if (list[i]->growth.pattern == SURVIVAL_LEVEL ||
            list[i]->growth.pattern == SURVIVAL_SETTLED)
            pl_index_add(&callers, &list[i]->caller, sizeof list[i]->caller);
    if (guilty)
        add_still_callers(f, list[0], &callers);
    size_t innocent = callers.entries.count - guilty;
    if (guilty && innocent >= WRAPPER_CALLERS && innocent >= guilty)
        for (size_t i = 0; i < count; i++)
            if (list[i]->caller)
                list[i]->site = list[i]->caller;
    pl_index_clear(&callers);
}

static void note_full_neighbours(finder *f, member **list, size_t count)
{
    (void)f;
    double full_at = 0;
    for (size_t i = 0; i < count; i++)
        if (list[i]->growth.pattern == SURVIVAL_SETTLED)
            full_at = fmax(full_at, list[i]->growth.last_rise_at);
    for (size_t i = 0; i < count; i++)
        list[i]->neighbour_full_at = full_at;
}

static size_t same_names(member *const *list, size_t count)
{
    size_t same = 1;
    while (same < count && list[same]->names == list[0]->names)
        same++;
    return same;
}

/* Entries that one call made and another in the same function replaces, by the same path: what the
 * one stack gains, the other gives up. */
static void clear_handovers(finder *f, member **list, size_t count)
{
    (void)f;
    for (size_t first = 0, same; first < count; first += same) {
        same = same_names(list + first, count - first);
        double gained = 0, net = 0;
        for (size_t i = first; i < first + same; i++) {
            gained += list[i]->growth.pattern == SURVIVAL_STEADY ? list[i]->late_gain : 0;
            net += list[i]->late_gain;
        }
        for (size_t i = first; i < first + same && fabs(net) < HANDOVER_SLACK * gained; i++)
            list[i]->taken = true;
    }
}

/* The stacks of a roll-up are never picked for having grown: those that hold a cache's entries at
 * the end have all grown, and only the others show the entries that they replaced. */
static void judge_site(finder *f, member **list, size_t count)
{
    members leaking = { 0 }, rest = { 0 };
    size_t paths = 0;
    for (size_t i = 0; i < count; i++)
        if (is_proven(f, &list[i]->growth)) {
            paths += !leaking.count || PL_LAST(leaking)->names != list[i]->names;
            PL_PUSH(leaking, list[i]);
        } else if (list[i]->growth.pattern != SURVIVAL_SETTLED ||
                   list[i]->growth.last_rise_at > 0.5 || count > WRAPPER_CALLERS) {
            PL_PUSH(rest, list[i]);
        }
    uint64_t site = list[0]->site;
    bool spread = paths > MOST_APART;
    if (rest.count > 1) {
        stack_group others = group_of(f, rest.items, rest.count, site);
        spread |= others.proven;
        PL_CLEAR(others.stacks);
    }
    if (!spread || !(take_if_proven(f, list, count, site) ||
                     (paths > MOST_APART && take_if_proven(f, leaking.items, leaking.count, site))))
        for (size_t i = 0, same; i < leaking.count; i += same) {
            same = same_names(leaking.items + i, leaking.count - i);
            take(f, leaking.items + i, group_of(f, leaking.items + i, same, site));
        }
    PL_CLEAR(leaking);
    PL_CLEAR(rest);
}

/* A function anywhere in the stacks of one family, with what they gained beneath it. */
typedef struct {
    uint64_t function;
    double gain, depth_sum;
    size_t stacks;
    const member *latest;
} caller;

static const location_facts *facts_at(const finder *f, const member *m, size_t depth)
{
    const pl_stack *stack = &f->profile->stacks.items[m->stack];
    return depth < stack->locations.count ? &f->known[stack->locations.items[depth]] : NULL;
}

/* By the functions' numbers. */
static caller *weigh_callers(const finder *f, member *const *list, size_t count)
{
    caller *found = pl_alloc(f->functions.entries.count, sizeof *found);
    for (size_t i = 0; i < count; i++) {
        const location_facts *facts;
        for (size_t depth = 0; (facts = facts_at(f, list[i], depth)); depth++) {
            caller *c = &found[facts->function_number];
            if (facts->functions[0] && c->latest != list[i]) /* else it is recursion */
                *c = (caller){ facts->functions[0], c->gain + list[i]->late_gain,
                               c->depth_sum + (double)depth, c->stacks + 1, list[i] };
        }
    }
    return found;
}

static bool passes_through(const finder *f, const member *m, uint64_t function)
{
    const location_facts *facts;
    for (size_t depth = 0; (facts = facts_at(f, m, depth)); depth++)
        if (facts->functions[0] == function)
            return true;
    return false;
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

/* A leak that is too thin to see in any one function may show beneath a caller that they share. */
static void judge_callers(finder *f, member **list, size_t count)
{
    if (count <= MOST_APART)
        return;
    caller *found = weigh_callers(f, list, count);
    size_t tried = 0;
    for (size_t i = 0; i < f->functions.entries.count; i++)
        if (found[i].gain > 0 && found[i].stacks > MOST_APART)
            found[tried++] = found[i];
    qsort(found, tried, sizeof *found, by_gain);
    tried = tried < CALLERS_TRIED ? tried : CALLERS_TRIED;
    qsort(found, tried, sizeof *found, innermost_first);
    members beneath = { 0 };
    for (const caller *c = found; c < found + tried; c++) {
        size_t gaining = beneath.count = 0;
        for (size_t i = 0; i < count; i++)
            if (!list[i]->taken && passes_through(f, list[i], c->function)) {
                gaining += list[i]->late_gain > 0;
                PL_PUSH(beneath, list[i]);
            }
        if (gaining > MOST_APART)
            take_if_proven(f, beneath.items, beneath.count, c->function);
    }
    PL_CLEAR(beneath);
    free(found);
}

static pl_usage held_at_the_end(const finder *f, const member *m)
{
    return pl_stack_usage_at(&f->profile->stacks.items[m->stack],
                             PL_LAST(f->line->moments).snapshot);
}

/* A cache that is filled along many paths is judged as one: each path by itself is only noise. */
static void join_thin_paths(finder *f, member **list, size_t count)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += (double)held_at_the_end(f, list[i]).bytes;
    members thin = { 0 };
    for (size_t i = 0; i < count; i++) {
        pl_usage held = held_at_the_end(f, list[i]);
        bool stands_out = list[i]->growth.pattern >= SURVIVAL_UNCLEAR &&
                          (held.blocks >= THIN_BLOCKS || (double)held.bytes > total / MOST_APART);
        if (!stands_out)
            PL_PUSH(thin, list[i]);
    }
    if (thin.count > MOST_APART)
        take(f, thin.items, group_of(f, thin.items, thin.count, list[0]->site));
    PL_CLEAR(thin);
}

/* What is left grew without being proven to leak. */
static void take_grown(finder *f, member **list, size_t count)
{
    for (size_t i = 0, same; i < count; i += same) {
        same = same_names(list + i, count - i);
        take(f, list + i, group_of(f, list + i, same, list[i]->site));
    }
}

stack_groups stack_groups_find(const timeline *line)
{
    finder f = { .line = line, .profile = &line->recording->profile };
    if (!line->moments.count)
        return f.groups;
    f.known = pl_alloc(f.profile->locations.count, sizeof *f.known);
    gather_members(&f);
    visit_members(&f, EACH_SITE, pass_over_wrapper);
    visit_members(&f, EACH_SITE, note_full_neighbours);
    /* Another tool's stacks keep their own ids, and few snapshots cannot prove a roll-up. */
    if (line->moments.count >= TREND_FEWEST_READINGS && !f.profile->ages_estimated) {
        visit_members(&f, EACH_SITE, clear_handovers);
        visit_members(&f, EACH_SITE, judge_site);
        visit_members(&f, EACH_FAMILY, judge_callers);
        visit_members(&f, EACH_SITE, join_thin_paths);
    }
    visit_members(&f, EACH_SITE, take_grown);
    free(f.known);
    pl_index_clear(&f.functions);
    PL_CLEAR(f.all);
    PL_CLEAR(f.still);
    PL_CLEAR(f.frames);
    tally_clear(&f.sum);
    return f.groups;
}

void stack_groups_clear(stack_groups *groups)
{
    PL_EACH (group, *groups)
        PL_CLEAR(group->stacks);
    PL_CLEAR(*groups);
}
