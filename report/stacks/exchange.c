#include "report/stacks/exchange.h"

#include <math.h>
#include <string.h>

#include "report/stats/thresholds.h"

enum { DONORS_TRIED = 16 };

static double gain_of(curve c)
{
    return curve_end(c)->y - c.points->y;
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
    if (!donors.count || bytes <= 0 || blocks < FEW_LOST)
        return HANDOVER_NONE;
    h = since_start(e, donors);
    /* One block of theirs may make room for many. */
    double granule = fmin(h.bytes.points->y / fmax(h.blocks.points->y, 1), EARLY_SHARE * bytes);
    stack_list both = { 0 };
    stacks_append(&both, takers);
    stacks_append(&both, donors);
    h = since_start(e, both);
    PL_CLEAR(both);
    bool same_blocks = curve_range(h.blocks) <= SMALL_SHARE * blocks + 1;
    /* Entries of unequal size wander, and so both rise and fall. */
    double wander = blocks < FEW_BLOCKS
                        ? 0
                        : fmin(SURE_Z * bytes / sqrt(blocks),
                               DWARFING_FACTOR * curve_roughness(h.bytes) * sqrt(h.bytes.count));
    double excess = curve_range(h.bytes) - (TRACE_SHARE * bytes + wander);
    if (excess <= 0 && same_blocks && blocks >= FEW_BLOCKS)
        return HANDOVER_WHOLE;
    return excess <= granule || (same_blocks && gain_of(h.bytes) < 0) ? HANDOVER_PARTLY
                                                                      : HANDOVER_NONE;
}

static int most_lost_first(const void *a, const void *b)
{
    const member *x = *(member *const *)a, *y = *(member *const *)b;
    int order = PL_ORDER(x->screened.late_bytes, y->screened.late_bytes);
    return order ? order : PL_ORDER(x->stack, y->stack);
}

/* The stacks of a heap that have been falling, and not swinging; most lost first. */
static stack_list find_donors(const members *all, const char *heap)
{
    PL_AUTO member_list falling = { 0 };
    PL_EACH (m, all->changed)
        if (m->screened.falls && !strcmp(m->record->heap, heap))
            PL_PUSH(falling, m);
    PL_SORT(falling, most_lost_first);
    stack_list donors = { 0 };
    PL_EACH (m, falling)
        PL_PUSH(donors, (*m)->stack);
    return donors;
}

/* All descriptors count the same, so only their types can tell a file that is lost from a socket
 * that is opened anew. */
static bool is_of_one_type(const timeline *line, const suspect *s, stack_list donors)
{
    PL_EACH (stack, donors) {
        const char *type = timeline_stack(line, *stack)->type;
        if (s->unit != PL_UNIT_COUNT || !type || !s->type ||
            !strncmp(type, s->type, strcspn(type, " ")))
            return true;
    }
    return false;
}

handover exchange_handover(const members *all, const suspect_list *suspects, const suspect *s)
{
    exchange e = { all->line, .from = timeline_position(all->line, s->own.rise_from_s) };
    PL_AUTO stack_list donors = find_donors(all, s->heap), takers = { 0 };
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
    pl_series_kind kind = pl_series_kind_of_heap(s->heap);
    if (!best && (kind == PL_SERIES_MALLOC || kind == PL_SERIES_MMAP)) {
        PL_AUTO stack_list others = find_donors(all, kind == PL_SERIES_MMAP ? "malloc" : "mmap");
        best = test_pair(&e, s->stacks, others) ? HANDOVER_PARTLY : HANDOVER_NONE;
    }
    if (best == HANDOVER_WHOLE && !is_of_one_type(all->line, s, donors))
        best = HANDOVER_PARTLY;
    stack_tally_clear(&e.sum);
    return best;
}
