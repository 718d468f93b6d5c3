#include "report/stacks/detect.h"

#include <math.h>

#include "report/stats/thresholds.h"
#include "report/trend/doubling.h"
#include "report/trend/trend.h"
#include "store/model/frames.h"
#include "store/model/runtime.h"

/* Of the proven, of as many again that are suppressed, and of each other class of growth. */
enum { MOST_PROVEN = 100, MOST_JUDGED = 40 };

static bool is_imported(const timeline *line)
{
    return line->recording->run.kind == PL_KIND_JUDGE;
}

bool stacks_have_enough_snapshots(const timeline *line)
{
    return line->moments.count >= (is_imported(line) ? FEWEST_SNAPSHOTS : FEWEST_READINGS);
}

/* `rate` is in bytes from position 0 to 1. */
static trend_result growing_since(verdict_rule rule, const timeline *line, double from, double rate,
                                  double margin)
{
    trend_result r = trend_of_rule(rule);
    r.rise = rate * (1 - from);
    r.rise_from_s = timeline_time_s(line, from);
    double per_hour = (1 - from) * PL_HOUR_S / (PL_LAST(line->moments).time_s - r.rise_from_s);
    r.rate_per_hour = rate * per_hour;
    r.rate_low = fmax(rate - margin, 0) * per_hour;
    r.rate_high = (rate + margin) * per_hour;
    r.rate_per_cycle = r.rise / timeline_cycles_since(line, from);
    return r;
}

static trend_result steady_result(const steadiness *steady, const timeline *line)
{
    trend_result r = growing_since(steady->by_survivors ? RULE_SURVIVORS : RULE_RISING_FLOOR, line,
                                   steady->rate_from, steady->rate, steady->rate_margin);
    r.onset_s = timeline_time_s(line, steady->onset);
    r.shape = steady->onset > 0 ? SHAPE_LATE_ONSET : SHAPE_LINEAR;
    return r;
}

/* In a few snapshots: nothing gained at the end beyond its swings, nor is that just one more pause.
 */
static bool has_stopped(const stack_history *h, double grown)
{
    const curve_point *last = curve_end(h->bytes), *blocks = curve_end(h->blocks);
    double swings = curve_drawdown(h->bytes).depth;
    if (swings > 0 && blocks->y >= FEW_BLOCKS)
        swings = fmax(swings, SURE_Z * last->y / sqrt(blocks->y));
    ascent a = curve_ascent(h->bytes, false);
    return last->y - last[-1].y <= TRACE_SHARE * grown + swings &&
           (swings > 0 || a.pause >= 0.5 || a.pause > a.longest_ended_pause);
}

/* Whether it is a container that has made so many jumps, and may make another. */
static bool may_double(const stack_history *h, size_t jumps, size_t most_factor)
{
    curve_point points[CURVE_MOST_FITTED]; /* each snapshot lasts until the next */
    for (size_t i = 0; i < PL_COUNT(points); i++)
        points[i] =
            (curve_point){ .x = i, .y = h->bytes.points[i * h->bytes.count / PL_COUNT(points)].y };
    return curve_peak(h->blocks)->y < FEW_BLOCKS &&
           curve_end(h->blocks)->y <= h->blocks.points->y &&
           doubling_so_far((curve){ points, PL_COUNT(points) }, 0, jumps, most_factor) > 0;
}

static trend_result unsteady_in_few(const stack_group *group, const timeline *line)
{
    PL_AUTO_OF(stack_tally) sum = { 0 };
    stack_history h = tally_stacks(&sum, line, group->stacks);
    double grown = group->screened.grown_bytes;
    bool enough = stacks_have_enough_snapshots(line) && h.bytes.count >= FEWEST_SNAPSHOTS;
    trend_result r = growing_since(enough ? RULE_UNEVEN : RULE_FEW_SNAPSHOTS, line, 0, grown, NAN);
    if (enough && may_double(&h, DOUBLINGS - 1, SURE_DOUBLING_FACTOR)) {
        r = growing_since(RULE_DOUBLING, line, 0, grown, grown / 2);
        r.onset_s = r.rise_from_s;
    } else if (enough && !may_double(&h, 2, MOST_DOUBLING_FACTOR) && has_stopped(&h, grown)) {
        r = trend_of_rule(RULE_STOPPED);
        r.rise = grown;
        r.ceiling = curve_peak(h.bytes)->y;
        r.warm_up_s = r.ceiling_at_s = curve_knee(h.bytes)->time_s;
    }
    return r;
}

/* Its bytes and blocks are estimates. */
static bool is_sampled(const suspect *s, const timeline *line)
{
    return line->recording->profile.sampled || pl_runtime_of_heap(s->heap) != PL_RUNTIMES;
}

static trend_result judge_curve(const suspect *s, pl_readings readings, const members *all,
                                double min_growth)
{
    const pl_recording *recording = all->line->recording;
    return trend_judge(&(trend_input){ .readings = readings.items,
                                       .count = readings.count,
                                       .cycles = all->line->by_cycle ? &recording->cycles : NULL,
                                       .levels = &recording->levels,
                                       .exact = !is_sampled(s, all->line),
                                       .min_growth = min_growth,
                                       .comparisons = (size_t)all->comparisons,
                                       .wants_curve = true });
}

/* Bytes that wander can hide what the number of blocks shows plainly. */
static trend_result doubt_by_count(const suspect *s, const members *all, double min_growth)
{
    PL_AUTO_OF(stack_tally) sum = { 0 };
    stack_history h = tally_stacks(&sum, all->line, s->stacks);
    PL_AUTO pl_readings by_count = { 0 };
    PL_EACH (reading, s->curve) {
        PL_PUSH(by_count, *reading);
        PL_LAST(by_count).value =
            h.blocks.points[by_count.count - 1].y * (double)s->bytes / (double)s->blocks;
    }
    trend_result count = judge_curve(s, by_count, all, min_growth);
    bool may_hide =
        count.verdict == PL_LEAK && count.rise >= min_growth &&
        curve_range(curve_since(h.bytes, timeline_position(all->line, count.rise_from_s))) >=
            count.rise;
    count.curve_count = 0;
    return may_hide ? trend_under_rule(&count, RULE_UNPROVEN) : s->own;
}

static void judge(suspect *s, const stack_group *group, const members *all)
{
    const timeline *line = all->line;
    const screening *screened = &group->screened;
    double min_growth = line->recording->criteria.min_growth_bytes;
    if (screened->growth == GROWTH_NONE) { /* it is here for the ages of its blocks */
        s->own = trend_of_rule(RULE_LEVEL);
        PL_EACH (reading, s->curve)
            s->own.ceiling = fmax(s->own.ceiling, reading->value);
        return;
    }
    bool steady = screened->growth == GROWTH_STEADY && stacks_have_enough_snapshots(line);
    bool warmed_up = is_imported(line) || line->moments.count >= GAINS_MOST;
    bool measurable = !is_sampled(s, line) || screened->grown_bytes >= min_growth;
    s->sure = steady && group->proven && warmed_up && measurable;
    if (s->sure || s->curve.count < FEWEST_READINGS) {
        s->own = steady ? steady_result(&screened->steady, line) : unsteady_in_few(group, line);
        if (steady && !s->sure &&
            (screened->steady.p_value > LIKELY_P || screened->handful || !measurable))
            s->own = trend_under_rule(&s->own, RULE_UNPROVEN);
        return;
    }
    /* Rare steps and a container that doubles pass no test of steadiness. */
    s->own = judge_curve(s, s->curve, all, min_growth);
    if (s->own.verdict == PL_BOUNDED && s->blocks >= MANY_BLOCKS && !is_sampled(s, line))
        s->own = doubt_by_count(s, all, min_growth);
    s->sure = s->own.verdict == PL_LEAK && warmed_up &&
              (s->own.rule == RULE_DOUBLING || (s->own.rise >= min_growth && !screened->handful));
    if (s->own.verdict == PL_LEAK || (!steady && measurable))
        return;
    /* A few samples prove no leak, but they can name the one that their heap shows. */
    trend_result unsure =
        steady ? steady_result(&screened->steady, line) : judge_curve(s, s->curve, all, 0);
    s->own = unsure.verdict == PL_LEAK ? unsure : s->own;
}

static int class_of(const stack_group *group)
{
    return group->proven ? GROWTH_STEADY + 1 + group->suppressed : (int)group->screened.growth;
}

static double size_of(const screening *s)
{
    return fmax(s->steady.rate, s->growth == GROWTH_RECENT ? s->late_bytes : s->grown_bytes);
}

static int by_class_and_size(const void *a, const void *b)
{
    const stack_group *x = a, *y = b;
    if (class_of(x) != class_of(y))
        return PL_ORDER(class_of(x), class_of(y));
    int order = PL_ORDER(size_of(&y->screened), size_of(&x->screened));
    return order ? order : PL_ORDER(x->stacks.items[0], y->stacks.items[0]);
}

suspect_list stacks_detect(members *all, double warm_up_s)
{
    stack_groups groups = stack_groups_find(all);
    PL_SORT(groups, by_class_and_size);
    suspect_list suspects = { 0 };
    size_t of_class = 0;
    PL_EACH (group, groups) {
        of_class =
            group > groups.items && class_of(group) == class_of(group - 1) ? of_class + 1 : 0;
        if (of_class >= (group->proven ? MOST_PROVEN : MOST_JUDGED))
            continue;
        PL_PUSH(suspects, suspect_of(group, all->line, warm_up_s));
        judge(&PL_LAST(suspects), group, all);
    }
    stack_groups_clear(&groups);
    return suspects;
}
