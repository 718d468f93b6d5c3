#include "report/stacks/screening.h"

#include <math.h>

#include "report/stats/thresholds.h"

/* A buffer that grows is no handful, however few its blocks. */
static bool is_handful(const stack_history *h, double min_growth)
{
    const curve_point *bytes = h->bytes.points, *blocks = h->blocks.points;
    size_t used = 0, last = h->bytes.count - 1;
    while (used < last && !blocks[used].y)
        used++;
    double gained = blocks[last].y - blocks->y;
    return gained > 0 && gained < FEW_BLOCKS && bytes[last].y - bytes->y < min_growth &&
           bytes[last].y / blocks[last].y <= 2 * bytes[used].y / blocks[used].y;
}

/* A leak that begins at the very end lifts no floor. */
static double new_high_at_the_end(curve bytes)
{
    curve earlier = { bytes.points, bytes.count - curve_since(bytes, 1 - LATE_SHARE).count };
    double rise = curve_end(bytes)->y - curve_peak(earlier)->y;
    return rise > curve_drawdown(earlier).depth ? rise : 0;
}

/* The last of a few snapshots may have caught a busy path at a peak. */
static double growth_in_few(const stack_history *h)
{
    const curve_point *last = curve_end(h->bytes);
    double blocks = curve_end(h->blocks)->y, freed = curve_drawdown(h->bytes).depth;
    if (last->y > DWARFING_FACTOR * last[-1].y && blocks >= FEW_BLOCKS)
        freed = fmax(freed, history_deaths(h, INFINITY) * last->y / blocks);
    bool may_be_a_peak = freed > 0 && h->bytes.count >= FEWEST_SNAPSHOTS;
    double held = may_be_a_peak ? fmin(last->y, last[-1].y) : last->y;
    return held - h->bytes.points->y > 2 * freed ? last->y - h->bytes.points->y : 0;
}

static double lasting_rise(curve c, double from)
{
    double grown = curve_end(c)->y - from;
    return grown > 2 * curve_drawdown(c).depth ? grown : 0;
}

/* A saw of a few large teeth gives back more than it keeps, but each quarter's low is higher. */
static double rise_of_lows(curve bytes)
{
    curve_point points[FEWEST_SNAPSHOTS];
    curve lows = curve_block_minima(bytes, PL_COUNT(points), 0, points);
    return lows.count == PL_COUNT(points) && !curve_drawdown(lows).depth
               ? curve_end(lows)->y - points[1].y
               : 0;
}

/* Where the floor shows nothing, growth must be large: in the means, as a snapshot may catch a
 * structure that is being rebuilt; in the lows; or in the number of blocks of unequal size. */
static double growth_in_many(const stack_history *h, double min_growth)
{
    curve_point points[GAINS_MOST];
    double grown = lasting_rise(history_floor(h, points), h->bytes.points->y);
    if (!grown) {
        curve means = curve_block_means(h->bytes, GAINS_MOST / 2, points);
        curve warm = curve_since(h->blocks, EARLY_SHARE);
        double size = curve_end(h->bytes)->y / fmax(curve_end(h->blocks)->y, 1);
        grown = fmax(fmax(lasting_rise(means, means.points->y), rise_of_lows(h->bytes)),
                     size * lasting_rise(warm, warm.points->y));
        grown = grown >= min_growth ? grown : 0;
    }
    return fmax(grown, new_high_at_the_end(h->bytes));
}

/* A cache that forgets a few of its entries: its bytes wander, but its count of blocks only rises.
 */
static steadiness steadiness_of_count(const stack_history *h)
{
    curve warm = curve_since(h->blocks, EARLY_SHARE);
    double blocks = curve_end(h->blocks)->y, gained = blocks - warm.points->y;
    if (gained < FEW_BLOCKS || DWARFING_FACTOR * curve_drawdown(warm).depth > gained ||
        !curve_drawdown(h->bytes).depth)
        return (steadiness){ .p_value = 1 };
    steadiness s =
        steadiness_of_slices(&(stack_history){ h->blocks, h->blocks, .sampled = h->sampled });
    double size = curve_end(h->bytes)->y / blocks;
    s.rate *= size;
    s.rate_margin *= size;
    /* Entries that grow more as they grow smaller take no more room. */
    bool shows = 2 * curve_range(curve_since(h->bytes, s.rate_from)) >= s.rate * (1 - s.rate_from);
    return shows ? s : (steadiness){ .p_value = 1 };
}

screening screening_of(const stack_history *h, double min_growth)
{
    const curve_point *last = curve_end(h->bytes);
    if (h->bytes.count == 1) /* all that one snapshot can do is rank */
        return (screening){ GROWTH_RECENT, last->y, last->y, .steady.p_value = 1 };
    bool few = h->bytes.count < GAINS_MOST;
    const curve_point *middle = curve_since(h->bytes, 0.5).points;
    screening s = { .grown_bytes = few ? growth_in_few(h) : growth_in_many(h, min_growth),
                    .late_bytes = last->y - (middle - (middle->x > 0.5))->y,
                    .handful = is_handful(h, min_growth),
                    .steady = few ? steadiness_of_intervals(h) : steadiness_of_slices(h) };
    if (!few && s.steady.p_value > FALSE_ALARMS * SMALL_SHARE) {
        steadiness by_count = steadiness_of_count(h);
        s.steady = by_count.p_value < s.steady.p_value ? by_count : s.steady;
    }
    double rises = 0;
    for (const curve_point *p = middle; p < last; p++)
        rises += fmax(p[1].y - p->y, 0);
    s.keeps_old = history_born(h, START_UP_SHARE, 1 - START_UP_SHARE).blocks >= FEW_LOST &&
                  curve_drawdown(h->blocks).depth > 0;
    s.falls = -s.late_bytes > rises;
    if (s.steady.p_value <= SUSPECT_P)
        s.growth = GROWTH_STEADY;
    /* Every program sets a few things up late, when they are first used. */
    else if (s.grown_bytes > 0 &&
             !(s.handful && s.late_bytes > 0 && h->bytes.count >= FEWEST_SNAPSHOTS))
        s.growth = s.late_bytes > 0 ? GROWTH_RECENT : GROWTH_EARLY;
    return s;
}
