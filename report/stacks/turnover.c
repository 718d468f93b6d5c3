#include "report/stacks/turnover.h"

#include <math.h>

#include "report/stats/thresholds.h"

/* Of the live bytes, as a share of the run. */
static double mean_age(const stack_history *h)
{
    double bytes = 0, sum = 0;
    for (const cohort *c = h->cohorts; c < h->cohorts + h->cohort_count; c++) {
        bytes += c->bytes;
        sum += c->bytes * (h->census_at - fmax((c->from + c->to) / 2, 0));
    }
    return fmax(sum / bytes, 0.5 / (double)h->bytes.count);
}

/* The variance of its rise over a run. Each replacement moves the sum up as likely as down, so the
 * falls show how fast it moves without counting a leak, and the blocks' age for how long it keeps
 * its place. A line through many such lives averages them out. */
static double variance_of_rise(const stack_history *h)
{
    double squares = 0, since = 1 - EARLY_SHARE, age = mean_age(h);
    for (const curve_point *p = curve_since(h->bytes, START_UP_SHARE).points;
         p < curve_end(h->bytes); p++)
        if (p[1].y < p->y) {
            squares += 2 * (p[1].y - p->y) * (p[1].y - p->y);
            since = fmin(since, p->x);
        }
    double of_rise = squares * age / (1 - since) * fmin(2, 24 * age);
    /* A collector's falls are no chance; sizes seldom scatter by more than their mean. */
    return fmin(of_rise, pow(curve_end(h->bytes)->y, 2) / curve_end(h->blocks)->y);
}

turnover turnover_of(const timeline *line, stack_list stacks, double from_s,
                     turnover_purpose purpose)
{
    turnover t = { 0 };
    PL_AUTO_OF(stack_tally) sum = { 0 };
    double variance = 0;
    PL_EACH (stack, stacks) {
        pl_usage held = timeline_held(line, *stack);
        if (held.blocks < (purpose == TURNOVER_TO_CLEAR ? MANY_BLOCKS : FEW_LOST) ||
            line->recording->profile.ages_estimated)
            continue;
        stack_history h = tally_stacks(&sum, line, (stack_list){ stack, 1, 1 });
        if (history_deaths(&h, INFINITY) >= MOST_DEATHS * (double)held.blocks) {
            PL_PUSH(t.stacks, *stack);
            variance += variance_of_rise(&h);
        }
    }
    if (!t.stacks.count)
        return t;
    stack_history h = tally_stacks(&sum, line, t.stacks);
    curve bytes = curve_since(h.bytes, timeline_position(line, from_s)),
          late = curve_since(h.blocks, 0.5);
    const curve_point *full = h.bytes.points;
    double most = curve_peak(h.blocks)->y;
    for (const curve_point *p = h.blocks.points; p->y < (1 - TRACE_SHARE) * most; p++)
        full++;
    t.rise = curve_ascent(bytes, false).rise;
    t.chance = SURE_Z * sqrt(variance);
    t.filled = full->x <= 0.5 && full > bytes.points ? fmax(full->y - bytes.points->y, 0) : 0;
    double size = curve_end(h.bytes)->y / curve_end(late)->y;
    t.by_number =
        size *
        curve_ascent(curve_since(h.blocks, t.filled > 0 ? full->x : bytes.points->x), false).rise;
    t.gained = size * fmax(curve_end(late)->y - late.points->y - 2 * curve_drawdown(late).depth, 0);
    return t;
}

void turnover_clear(turnover *t)
{
    PL_CLEAR(t->stacks);
}

bool turnover_explains(const turnover *t, double rise, double min_growth)
{
    return t->stacks.count && rise <= t->filled + t->chance && rise <= 2 * t->rise &&
           t->gained <= min_growth;
}
