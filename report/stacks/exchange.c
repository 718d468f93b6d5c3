#include "report/stacks/exchange.h"

#include <math.h>
#include <string.h>

#include "report/stats/thresholds.h"

enum { DONORS_TRIED = 16 };

static double gain_of(curve c)
{
    return curve_end(c)->y - c.points->y;
}

static double range_of(curve c)
{
    curve_point lowest;
    curve_block_minima(c, 1, 0, &lowest);
    return curve_peak(c)->y - lowest.y;
}

typedef struct {
    const timeline *line;
    double from; /* where the growth in question began */
    stack_tally sum;
} exchange;

static stack_history since_start(exchange *e, stack_list stacks)
{
    stack_history h = tally_stacks(&e->sum, e->line, stacks);
    h.bytes = curve_since(h.bytes, e->from);
    h.blocks = curve_since(h.blocks, e->from);
    return h;
}

static handover test_pair(exchange *e, stack_list takers, stack_list donors)
{
    stack_history h = since_start(e, takers);
    double bytes = gain_of(h.bytes), blocks = gain_of(h.blocks);
    if (!donors.count || bytes <= 0 || blocks < FEW_BLOCKS)
        return HANDOVER_NONE;
    stack_list both = { 0 };
    stacks_append(&both, takers);
    stacks_append(&both, donors);
    h = since_start(e, both);
    PL_CLEAR(both);
    bool same_blocks = range_of(h.blocks) <= SMALL_SHARE * blocks + 1;
    /* Entries of unequal size wander, and so both rise and fall. */
    double wander = fmin(SURE_Z * bytes / sqrt(blocks),
                         DWARFING_FACTOR * curve_roughness(h.bytes) * sqrt(h.bytes.count));
    bool same_bytes = range_of(h.bytes) <= TRACE_SHARE * bytes + wander;
    if (same_bytes)
        return same_blocks ? HANDOVER_WHOLE : HANDOVER_PARTLY;
    return same_blocks && gain_of(h.bytes) < 0 ? HANDOVER_PARTLY : HANDOVER_NONE;
}

static int most_lost_first(const void *a, const void *b)
{
    const member *x = *(member *const *)a, *y = *(member *const *)b;
    int order = PL_ORDER(x->screened.late_bytes, y->screened.late_bytes);
    return order ? order : PL_ORDER(x->stack, y->stack);
}

/* The stacks of the heap that have been falling, and not swinging; most lost first. */
static stack_list find_donors(const members *all, const suspect *s)
{
    PL_AUTO member_list falling = { 0 };
    PL_EACH (m, all->changed)
        if (m->screened.falls && !strcmp(m->record->heap, s->heap))
            PL_PUSH(falling, m);
    PL_SORT(falling, most_lost_first);
    stack_list donors = { 0 };
    PL_EACH (m, falling)
        PL_PUSH(donors, (*m)->stack);
    return donors;
}

handover exchange_handover(const members *all, const suspect_list *suspects, const suspect *s)
{
    exchange e = { all->line, .from = timeline_position(all->line, s->own.rise_from_s) };
    PL_AUTO stack_list donors = find_donors(all, s), takers = { 0 };
    PL_EACH (other, *suspects)
        if (other->own.verdict != PL_BOUNDED && !strcmp(other->heap, s->heap))
            stacks_append(&takers, other->stacks);
    handover best = test_pair(&e, s->stacks, donors);
    /* Several may share the entries of one, but a small leak beside them takes no part. */
    if (best != HANDOVER_WHOLE &&
        s->own.rise > 2 * SMALL_SHARE * gain_of(since_start(&e, takers).bytes)) {
        handover shared = test_pair(&e, takers, donors);
        best = PL_MAX(best, shared);
    }
    for (size_t i = 0; best != HANDOVER_WHOLE && i < PL_MIN(donors.count, DONORS_TRIED); i++) {
        handover single = test_pair(&e, s->stacks, (stack_list){ &donors.items[i], 1, 1 });
        best = PL_MAX(best, single);
    }
    stack_tally_clear(&e.sum);
    return best;
}

stack_list exchange_populations(const timeline *line, stack_list stacks)
{
    const pl_profile *profile = &line->recording->profile;
    stack_list populations = { 0 };
    stack_tally sum = { 0 };
    PL_EACH (stack, stacks) {
        pl_usage held = timeline_held(line, *stack);
        if (held.blocks < MANY_BLOCKS || profile->ages_estimated)
            continue;
        stack_history h = tally_stacks(&sum, line, (stack_list){ stack, 1, 1 });
        if (history_deaths(&h, INFINITY) >= MOST_DEATHS * (double)held.blocks)
            PL_PUSH(populations, *stack);
    }
    stack_tally_clear(&sum);
    return populations;
}

double exchange_wander(const timeline *line, stack_list populations, double from_s, double *rise)
{
    double variance = 0, fallen = 0;
    PL_EACH (stack, populations) {
        pl_usage held = timeline_held(line, *stack);
        variance += (double)held.bytes * (double)held.bytes / (double)held.blocks;
    }
    exchange e = { line, .from = timeline_position(line, from_s) };
    stack_history h = tally_stacks(&e.sum, line, populations);
    curve bytes = curve_since(h.bytes, e.from), full = h.bytes;
    double most = curve_peak(h.blocks)->y;
    for (const curve_point *p = h.blocks.points; p->y < (1 - TRACE_SHARE) * most; p++)
        full = curve_from(full, 1);
    full = full.points->x <= 0.5 ? full : bytes;
    for (const curve_point *p = full.points; p < curve_end(full); p++)
        fallen += fmax(p->y - p[1].y, 0);
    *rise = curve_ascent(bytes, false).rise;
    double filled = full.points > bytes.points ? fmax(full.points->y - bytes.points->y, 0) : 0;
    stack_tally_clear(&e.sum);
    return filled + fmin(SURE_Z * sqrt(variance), fallen);
}
