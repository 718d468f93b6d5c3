#include "report/stacks/members.h"

#include <math.h>
#include <string.h>

#include "report/stacks/suppressions.h"
#include "report/stats/thresholds.h"
#include "store/model/frames.h"

static location_facts study(members *all, uint32_t location, const suppression_patterns *patterns)
{
    const pl_profile *profile = &all->line->recording->profile;
    location_facts facts = { .known = true, .names = PL_HASH_START };
    facts.suppressed =
        patterns->leaks.count &&
        suppressions_match(&patterns->leaks, profile, &profile->locations.items[location]);
    PL_AUTO pl_shown_frames frames = { 0 };
    pl_stack_frames(profile, &(pl_stack){ .locations = { &location, 1, 1 } }, &frames);
    facts.innermost = suspect_frame_hash(PL_HASH_START, frames.items);
    size_t found = 0;
    PL_EACH (frame, frames) {
        facts.names = suspect_frame_hash(facts.names, frame);
        if (found == PL_COUNT(facts.functions) || suspect_frame_is_plumbing(frame))
            continue;
        facts.suppressed_as_site |= !found && suppressions_match_site(patterns, frame);
        facts.functions[found++] = suspect_frame_hash(PL_HASH_START, frame);
    }
    facts.function_number = pl_index_add(&all->functions, facts.functions, sizeof(uint64_t));
    return facts;
}

static void name_member(members *all, member *m, const pl_stack *stack,
                        const suppression_patterns *patterns)
{
    m->names = pl_hash(PL_HASH_START, stack->label, stack->label ? strlen(stack->label) : 0);
    if (!stack->locations.count && stack->type)
        m->names = pl_hash(m->names, stack->type, strlen(stack->type));
    PL_EACH (location, stack->locations) {
        location_facts *facts = &all->locations[*location];
        if (!facts->known)
            *facts = study(all, *location, patterns);
        m->suppressed |= facts->suppressed || (!m->site && facts->suppressed_as_site);
        m->names = pl_hash(m->names, &facts->names, sizeof facts->names);
        for (size_t i = 0; i < PL_COUNT(facts->functions) && !m->caller; i++)
            if (facts->functions[i] && facts->functions[i] != m->site)
                *(m->site ? &m->caller : &m->site) = facts->functions[i];
    }
    m->suppressed |= suppressions_match_marks(patterns, all->line->recording, stack);
    if (!m->site)
        m->site =
            stack->locations.count ? all->locations[stack->locations.items[0]].innermost : m->names;
}

static void screen_member(members *all, member m, stack_tally *sum)
{
    const pl_recording *recording = all->line->recording;
    stack_history history = tally_stacks(sum, all->line, (stack_list){ &m.stack, 1, 1 });
    m.screened = screening_of(&history, recording->criteria.min_growth_bytes);
    moves_note_releases(&all->released, history.bytes, m.stack, m.family);
    /* One that merely fluctuates is far less likely to pass for a leak than one that grows. */
    if (m.screened.growth >= GROWTH_RECENT)
        all->comparisons += 1;
    else if (curve_drawdown(curve_since(history.bytes, 0.5)).depth > 0 || m.screened.late_bytes > 0)
        all->comparisons += SMALL_SHARE;
    PL_PUSH(all->changed, m);
}

/* A wrapper that its name does not give away: it serves many, and only a few of them leak. */
static void pass_over_wrapper(void *context, member_list list)
{
    const members *all = context;
    pl_index callers = { 0 };
    PL_EACH (m, list)
        if ((*m)->screened.growth == GROWTH_STEADY)
            pl_index_add(&callers, &(*m)->caller, sizeof(*m)->caller);
    size_t guilty = callers.entries.count;
    if (!guilty)
        return;
    PL_EACH (m, list)
        if ((*m)->screened.growth <= GROWTH_EARLY && (*m)->screened.late_bytes <= 0)
            pl_index_add(&callers, &(*m)->caller, sizeof(*m)->caller);
    PL_EACH (m, all->still)
        if (m->site == list.items[0]->site && m->family / 2 == list.items[0]->family / 2)
            pl_index_add(&callers, &m->caller, sizeof m->caller);
    size_t innocent = callers.entries.count - guilty;
    if (innocent >= PL_MAX(FEW_PATHS, guilty))
        PL_EACH (m, list)
            (*m)->site = (*m)->caller ? (*m)->caller : (*m)->site;
    pl_index_clear(&callers);
}

static int by_site(const void *a, const void *b)
{
    const member *x = a, *y = b;
    return x->family != y->family ? PL_ORDER(x->family, y->family)
           : x->site != y->site   ? PL_ORDER(x->site, y->site)
           : x->names != y->names ? PL_ORDER(x->names, y->names)
                                  : PL_ORDER(x->stack, y->stack);
}

members members_gather(const timeline *line, const bool *left_out)
{
    const pl_profile *profile = &line->recording->profile;
    members all = { line, .locations = pl_alloc(profile->locations.count, sizeof(location_facts)) };
    uint32_t first = line->moments.items[0].snapshot, last = PL_LAST(line->moments).snapshot;
    suppression_patterns patterns = suppressions_parse(line->recording->criteria.suppressions);
    pl_index heaps = { 0 };
    stack_tally sum = { 0 };
    for (uint32_t i = 0; i < profile->stacks.count; i++) {
        if (left_out && left_out[i])
            continue;
        const pl_stack *stack = &profile->stacks.items[i];
        member m = { .stack = i, .record = stack, .held = pl_stack_usage_at(stack, last) };
        name_member(&all, &m, stack, &patterns);
        m.family = 2 * pl_index_add(&heaps, stack->heap, strlen(stack->heap)) + m.suppressed;
        if (!stack->usage.count || (PL_LAST(stack->usage).snapshot <= first && first < last))
            PL_PUSH(all.still, m);
        else
            screen_member(&all, m, &sum);
    }
    all.comparisons = fmax(all.comparisons, 1);
    stack_tally_clear(&sum);
    pl_index_clear(&heaps);
    suppressions_clear(&patterns);
    PL_SORT(all.changed, by_site);
    members_visit(&all, EACH_SITE, pass_over_wrapper, &all);
    PL_SORT(all.changed, by_site);
    return all;
}

void members_clear(members *all)
{
    PL_CLEAR(all->changed);
    PL_CLEAR(all->still);
    PL_CLEAR(all->released);
    pl_index_clear(&all->functions);
    free(all->locations);
}

void members_visit(members *all, member_grouping by, member_visitor *visit, void *context)
{
    PL_AUTO member_list sorted = { 0 };
    PL_EACH (m, all->changed)
        if (!m->grouped)
            PL_PUSH(sorted, m);
    for (size_t start = 0, end = 0; start < sorted.count; start = end) {
        while (end < sorted.count && sorted.items[end]->family == sorted.items[start]->family &&
               (by == EACH_FAMILY || sorted.items[end]->site == sorted.items[start]->site))
            end++;
        visit(context, (member_list){ sorted.items + start, end - start, 0 });
    }
}
