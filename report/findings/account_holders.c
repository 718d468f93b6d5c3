/* Account: stacks that one variable or one lost cycle keeps, or whose blocks hang off one
 * another's, are parts of one leak. */
#include <math.h>
#include <string.h>

#include "report/findings/steps.h"
#include "report/stacks/common_site.h"
#include "report/stacks/holding.h"
#include "report/stats/thresholds.h"

/* The buffer of a container doubles, so by itself it is often undecided. */
static bool is_buffer(const suspect *s)
{
    return s->accounted.verdict == PL_UNDECIDED && s->blocks < FEW_BLOCKS;
}

static bool hangs_off(const suspect *s, const suspect *other)
{
    return s != other && stacks_have(other->stacks, holding_lead(s)->referrer);
}

static bool may_join(const suspect *s)
{
    return (s->accounted.verdict == PL_LEAK || is_buffer(s)) && holding_lead(s) && !s->backs;
}

static bool are_one(const analysis *a, const suspect *x, const suspect *y)
{
    const char *variable = holding_lead(x)->variable, *other = holding_lead(y)->variable;
    return x->suppressed == y->suppressed && !strcmp(x->heap, y->heap) &&
           holding_of(a->recording, x) == holding_of(a->recording, y) &&
           ((variable && other && !strcmp(variable, other)) || hangs_off(x, y) || hangs_off(y, x));
}

typedef PL_LIST(suspect *) part_list;

/* The object that was never let go is the one nearest the holder. */
static suspect *choose_main_part(part_list parts)
{
    suspect *best = NULL;
    bool best_is_top = false;
    PL_EACH (part, parts) {
        bool is_top = true;
        PL_EACH (other, parts)
            is_top &=
                is_buffer(*other) || (*other)->blocks < FEW_BLOCKS || !hangs_off(*part, *other);
        is_top &= (*part)->blocks >= FEW_BLOCKS;
        if (!is_buffer(*part) && (!best || is_top > best_is_top ||
                                  (is_top == best_is_top && (*part)->bytes > best->bytes))) {
            best = *part;
            best_is_top = is_top;
        }
    }
    return best;
}

static const char *function_of(const suspect *s)
{
    return s->frames.count ? s->frames.items[s->headline_frame].source.function : NULL;
}

/* Whether its function has a name, and makes a third of the whole. */
static bool speaks_for_all(const suspect *main_part, part_list parts)
{
    const char *function = function_of(main_part);
    int64_t own = 0, total = 0;
    PL_EACH (part, parts) {
        total += (*part)->bytes;
        if (function && function_of(*part) && !strcmp(function, function_of(*part)))
            own += (*part)->bytes;
    }
    return 3 * own >= total;
}

/* The parts' own results stay as they were; the whole has their sum. */
static suspect whole_of(const analysis *a, part_list parts, const suspect *main_part)
{
    PL_AUTO stack_list stacks = { 0 };
    stacks_append(&stacks, main_part->stacks);
    PL_EACH (part, parts)
        if (*part != main_part)
            stacks_append(&stacks, (*part)->stacks);
    stack_group common =
        speaks_for_all(main_part, parts) ? (stack_group){ 0 } : common_site_find(&a->line, stacks);
    suspect namesake =
        common.stacks.count ? suspect_of(&common, &a->line, a->found->warm_up_s) : (suspect){ 0 };
    suspect whole = suspect_named_after(common.stacks.count ? &namesake : main_part, stacks,
                                        &a->line, a->found->warm_up_s);
    whole.suppressed = main_part->suppressed;
    whole.own = main_part->own;
    whole.accounted = main_part->accounted;
    suspect_clear(&namesake);
    PL_CLEAR(common.stacks);
    PL_EACH (each, parts) {
        const suspect *part = *each;
        whole.sure |= part->sure;
        if (part->frames.count)
            suspect_shares_add(&whole.parts, &part->frames.items[part->headline_frame],
                               part->bytes);
        if (part != main_part && !is_buffer(part)) {
            trend_add(&whole.own, &part->own);
            trend_add(&whole.accounted, &part->accounted);
        }
    }
    suspect_shares_sort(&whole.parts);
    return whole;
}

void account_for_holders(analysis *a)
{
    suspect_list *suspects = &a->found->suspects, joined = { 0 };
    PL_AUTO bool *taken = pl_alloc(suspects->count + 1, sizeof *taken);
    PL_AUTO part_list parts = { 0 };
    PL_EACH (first, *suspects) {
        if (taken[first - suspects->items])
            continue;
        parts.count = 0;
        PL_PUSH(parts, first);
        for (size_t i = 0; i < parts.count && may_join(first); i++)
            for (suspect *s = first + 1; s < suspects->items + suspects->count; s++)
                if (!taken[s - suspects->items] && may_join(s) && are_one(a, parts.items[i], s)) {
                    taken[s - suspects->items] = true;
                    PL_PUSH(parts, s);
                }
        const suspect *main_part = parts.count > 1 ? choose_main_part(parts) : NULL;
        if (main_part)
            PL_PUSH(joined, whole_of(a, parts, main_part));
        PL_EACH (part, parts) {
            if (main_part)
                suspect_clear(*part);
            else
                PL_PUSH(joined, **part);
        }
    }
    PL_EACH (s, joined)
        PL_EACH (owner, joined) /* it has no marks, so it has only moved */
            if (s->backs && owner->stacks.items == s->backs->stacks.items)
                s->backs = owner;
    PL_CLEAR(*suspects);
    *suspects = joined;
}
