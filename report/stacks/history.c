#include "report/stacks/history.h"

#include <math.h>

double cohort_share_within(const cohort *c, double from, double to)
{
    if (c->to <= c->from)
        return c->from >= from && c->from < to;
    return fmax(fmin(c->to, to) - fmax(c->from, from), 0) / (c->to - c->from);
}

cohort history_born(const stack_history *h, double from, double to)
{
    cohort sum = { .from = from, .to = to };
    for (const cohort *c = h->cohorts; c < h->cohorts + h->cohort_count; c++) {
        double share = c->blocks ? cohort_share_within(c, from, to) : 0;
        sum.bytes += share * c->bytes;
        sum.blocks += share * c->blocks;
    }
    return sum;
}

double history_deaths(const stack_history *h, double born_before)
{
    double deaths = 0;
    for (const cohort *c = h->cohorts; c < h->cohorts + h->cohort_count; c++)
        if (c->to <= born_before)
            deaths += fmax(c->earlier_blocks - c->blocks, 0);
    return deaths;
}

double history_quantum(const stack_history *h, size_t first)
{
    double smallest = INFINITY;
    bool pauses = h->sampled;
    for (const curve_point *p = h->bytes.points + first; p < curve_end(h->bytes); p++) {
        if (p[1].y > p->y)
            smallest = fmin(smallest, p[1].y - p->y);
        pauses |= p[1].y == p->y;
    }
    if (pauses && isfinite(smallest))
        return smallest;
    double bytes = curve_end(h->bytes)->y - h->bytes.points[first].y;
    double blocks = curve_end(h->blocks)->y - h->blocks.points[first].y;
    return bytes > 0 && blocks > 0 ? fmin(smallest, bytes / blocks) : 0;
}
