/* With a handful of snapshots, a leak is a stack that gains in every interval up to the last, at a
 * pace that neither fades, as a cache's does, nor leaps, as a busy path's does. */
#include <math.h>

#include "report/stacks/steadiness.h"
#include "report/stats/thresholds.h"

static bool blocks_stay(const stack_history *h)
{
    double before = 0;
    for (size_t i = 0; i < h->cohort_count; i++)
        before += h->cohorts[i].earlier_blocks;
    return before > 0 && history_deaths(h, INFINITY) <= MOST_DEATHS * before;
}

static bool gains_from(const stack_history *h, size_t first, gains *g)
{
    *g = (gains){ 0 };
    for (const curve_point *p = h->bytes.points + first; p < curve_end(h->bytes); p++) {
        if (p[1].y < p->y)
            return false;
        g->rates[g->count++] = (p[1].y - p->y) / (p[1].x - p->x);
    }
    g->quantum = history_quantum(h, first) * (double)g->count / (1 - h->bytes.points[first].x);
    return g->rates[0] > 0;
}

/* The later pace as a share of the earlier, or 0 if the last interval is out of line. */
static double pace_kept(const gains *g, double luck)
{
    gains_summary sum = gains_summarise(g);
    double last = g->rates[g->count - 1], n = (double)g->count;
    double others = (sum.mean * n - last) / (n - 1);
    bool in_line = last >= (MAJORITY - luck) * others && last <= DWARFING_FACTOR * others;
    return in_line ? sum.late / sum.early : 0;
}

/* A fluctuating stack would have to rise this evenly, or at least this many times in a row. After a
 * warm-up only evenness counts, since a cache that is still filling rises every time too. */
static double p_of_gains(const stack_history *h, const gains *g, bool warmed)
{
    double evenly = gains_p_value(g), in_a_row = 1 / tgamma((double)g->count + 2);
    if (warmed)
        return DWARFING_FACTOR * evenly;
    for (size_t i = 0; i < g->count && !h->sampled; i++)
        if (g->rates[i] == 0)
            return evenly; /* as a pool does, which keeps the most that it ever needed */
    /* A busy path keeps all its addresses only where the allocator hands the same ones back. */
    if (blocks_stay(h))
        return fmin(evenly, in_a_row) / AGES_ODDS;
    bool churns = h->cohort_count && curve_end(h->blocks)->y >= FEW_BLOCKS;
    return fmin(evenly, 2 * in_a_row) * (churns ? AGES_ODDS : 1);
}

static steadiness test_from(const stack_history *h, size_t first)
{
    const curve_point *start = &h->bytes.points[first], *last = curve_end(h->bytes);
    double trifle = START_UP_SHARE * (last->y - start->y);
    bool warmed = start->y - h->bytes.points->y > trifle;
    gains g;
    if (curve_drawdown((curve){ h->bytes.points, first + 1 }).depth > trifle ||
        !gains_from(h, first, &g) || (warmed && g.count <= 2))
        return (steadiness){ .p_value = 1 };
    /* Counts of rare events scatter by their square root. */
    double luck = fmin(sqrt(g.quantum / gains_summarise(&g).mean * 2 / (double)g.count), MOST_LUCK);
    double pace = pace_kept(&g, warmed ? 0 : luck);
    if (warmed ? pace < SURE_PACE : pace + luck < LEAST_LEAK_POWER)
        return (steadiness){ .p_value = 1 };
    steadiness s = { p_of_gains(h, &g, warmed), .by_survivors = blocks_stay(h) };
    if (pace + (h->sampled ? luck : 0) < SURE_PACE) /* a leak under a varying load, perhaps */
        s.p_value = fmax(s.p_value, LIKELY_P);
    bool late = first && !warmed;
    s.onset = late ? start->x : 0;
    if (late && g.count > 2) /* it began somewhere within that interval */
        gains_from(h, (size_t)(++start - h->bytes.points), &g);
    s.rate_from = start->x;
    s.rate = (last->y - start->y) / (1 - start->x);
    s.rate_margin = gains_margin(&g);
    return s;
}

/* A leak beneath a busy path: live bytes go up and down, but of every interval some blocks are
 * left, and none of those dies later. The newest blocks may still be in use, and the oldest are
 * start-up's. */
static steadiness test_survivors(const stack_history *h)
{
    gains g = { 0 };
    double kept = 0;
    for (const cohort *c = h->cohorts; c + 1 < h->cohorts + h->cohort_count; c++) {
        if (c->to <= 0)
            continue;
        if (2 * c->blocks < FEW_BLOCKS || c->to <= c->from || g.count == GAINS_MOST)
            return (steadiness){ .p_value = 1 };
        kept += c->blocks;
        g.rates[g.count++] = c->bytes / (c->to - c->from);
    }
    if (g.count < 2 || pace_kept(&g, 0) < LEAST_LEAK_POWER ||
        history_deaths(h, nextafter(h->earlier_census_at, 0)) > TRACE_SHARE * kept)
        return (steadiness){ .p_value = 1 };
    return (steadiness){ fmin(gains_p_value(&g), SUSPECT_P), true, gains_summarise(&g).mean,
                         .rate_margin = gains_margin(&g) };
}

steadiness steadiness_of_intervals(const stack_history *h)
{
    if (h->bytes.count < FEWEST_SNAPSHOTS)
        return (steadiness){ .p_value = 1 };
    for (size_t first = 0; first + 2 < h->bytes.count; first++) {
        steadiness s = test_from(h, first);
        if (s.rate > 0)
            return s;
    }
    /* Where nothing is ever freed, the survivors say no more than the live bytes did. */
    bool frees = curve_drawdown(h->bytes).depth > 0 || !blocks_stay(h);
    return frees ? test_survivors(h) : (steadiness){ .p_value = 1 };
}
