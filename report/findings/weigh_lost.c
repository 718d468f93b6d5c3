/* Weigh: lost blocks are evidence by themselves, whatever comes and goes around them. Their births
 * draw the curve of the leak alone. */
#include <math.h>

#include "report/findings/steps.h"
#include "report/stacks/holding.h"
#include "report/stats/thresholds.h"

/* The suspect's lost blocks, beside the timeline's stretches. The caller frees them. */
static cohort *lost_cohorts(const timeline *line, const suspect *s)
{
    cohort *lost = pl_alloc(line->stretches.count + 1, sizeof *lost);
    PL_EACH (stretch, line->stretches)
        lost[stretch - line->stretches.items] =
            (cohort){ .from = stretch->from, .to = stretch->to };
    PL_EACH (loss, s->marks.losses) {
        lost[line->stretch_of_epoch[loss->epoch]].bytes += (double)loss->bytes;
        lost[line->stretch_of_epoch[loss->epoch]].blocks += (double)loss->blocks;
    }
    return lost;
}

static double old_deaths(const stack_history *live)
{
    return history_deaths(live, MAJORITY) - history_deaths(live, START_UP_SHARE);
}

/* A mark also misses blocks whose pointers are hidden. Those are mostly young, or are seen to die.
 */
static bool is_credible(const suspect *s, const stack_history *live, const stack_history *lost)
{
    double old = history_born(lost, START_UP_SHARE, MAJORITY).blocks;
    bool all_lost = (double)s->marks.lost_bytes >= MOST_SHARE * (double)s->marks.bytes;
    return old >= fmax(FEW_LOST, EARLY_SHARE * history_born(lost, START_UP_SHARE, 1).blocks) &&
           !(all_lost && old_deaths(live) > MOST_DEATHS * old);
}

static trend_result judge_births(const analysis *a, const suspect *s, const stack_history *lost,
                                 double until)
{
    PL_AUTO pl_readings born = { 0 };
    PL_EACH (reading, s->curve) {
        double at = timeline_position(&a->line, reading->time_s);
        if (at > until)
            break;
        PL_PUSH(born, *reading);
        PL_LAST(born).value = history_born(lost, 0, at).bytes;
    }
    return trend_judge(&(trend_input){ born.items, born.count, s->unit, .exact = true });
}

/* How often losses began again after start-up. */
static double count_spells(const stack_history *lost)
{
    double spells = 0;
    for (const cohort *c = lost->cohorts + 1; c < lost->cohorts + lost->cohort_count; c++)
        spells += c->from >= START_UP_SHARE && c->blocks && !c[-1].blocks;
    return spells;
}

static trend_result judge_losses(const analysis *a, const suspect *s, trend_result trend)
{
    PL_AUTO_OF(stack_tally) sum = { 0 };
    PL_AUTO cohort *cohorts = lost_cohorts(&a->line, s);
    stack_history live = tally_stacks(&sum, &a->line, s->stacks);
    stack_history lost = { .cohorts = cohorts, .cohort_count = a->line.stretches.count };
    if (!is_credible(s, &live, &lost))
        return trend;
    /* What is still in use has yet to be lost. */
    double until = s->marks.lost_bytes < s->marks.bytes ? 1 - EARLY_SHARE : 1;
    for (const cohort *c = cohorts; c < cohorts + lost.cohort_count; c++)
        until = c->blocks ? fmax(until, c->from) : until;
    trend_result losses = judge_births(a, s, &lost, until);
    double later = history_born(&lost, START_UP_SHARE, 1).blocks;
    if (later >= FEW_BLOCKS && losses.verdict != PL_BOUNDED)
        return trend_under_rule(&losses, losses.verdict == PL_LEAK ? RULE_LOST : RULE_LOSING);
    losses = trend_under_rule(&losses, RULE_LOSING);
    losses.rise = history_born(&lost, 0.5, 1).bytes;
    losses.rise_from_s = timeline_time_s(&a->line, 0.5);
    bool recurs = later >= FEW_BLOCKS && count_spells(&lost) >= LEAK_STEPS;
    return recurs || losses.rise >= a->recording->criteria.min_growth_bytes ? losses : trend;
}

/* Blocks that were born before this have outlived their kind. Where lives are long, survivors grow
 * denser towards the end. */
static double outlived_until(const stack_history *live)
{
    double early = 1 - EARLY_SHARE, late = 1 - START_UP_SHARE, end = 1 - TRACE_SHARE;
    double before = history_born(live, early, late).blocks / (late - early),
           after = history_born(live, late, end).blocks / (end - late);
    return after > 0 && after <= 2 * before ? late : early;
}

static trend_result judge_survivors(const analysis *a, const suspect *s, trend_result trend)
{
    PL_AUTO_OF(stack_tally) sum = { 0 };
    stack_history live = tally_stacks(&sum, &a->line, s->stacks);
    double until = outlived_until(&live), old = history_born(&live, START_UP_SHARE, until).blocks;
    if (old < FEW_BLOCKS / 2.0 || !curve_drawdown(live.blocks).depth || old_deaths(&live) > old / 2)
        return trend;
    trend_result kept = judge_births(a, s, &live, until);
    if (kept.verdict == PL_BOUNDED && history_born(&live, 0.5, until).blocks < FEW_LOST)
        return trend;
    kept = analysis_doubt(a, &kept, RULE_OUTLIVING);
    kept.rise = round(history_born(&live, START_UP_SHARE, until).bytes);
    return kept;
}

/* A large first batch, and more now and then, may be a pool whose pointers are hidden. */
static bool may_be_a_pool(const timeline *line, const suspect *s)
{
    PL_AUTO cohort *cohorts = lost_cohorts(line, s);
    stack_history lost = { .cohorts = cohorts, .cohort_count = line->stretches.count };
    return history_born(&lost, START_UP_SHARE, 1).bytes < MOST_SHARE * (double)s->marks.lost_bytes;
}

trend_result weigh_lost_suspect(const analysis *a, const suspect *s, trend_result trend)
{
    if (holding_is_told_by_age(s->heap) && trend.verdict == PL_BOUNDED &&
        trend.rule != RULE_HANDED_OVER)
        return judge_survivors(a, s, trend);
    if (trend.verdict == PL_LEAK || s->accounted.verdict == PL_LEAK ||
        !holding_is_still_losing(a->recording, &s->marks))
        return trend;
    trend_result losses = s->curve.count >= GAINS_MOST ? judge_losses(a, s, trend) : trend;
    /* Luck can line up blocks that are in use, but it cannot lose them. */
    if (losses.verdict != PL_LEAK && trend.rule == RULE_UNPROVEN &&
        (double)s->marks.lost_bytes >= holding_growth(s) / 2 && trend.rate_per_hour > 0) {
        losses = trend_under_rule(&trend, RULE_LOST);
        losses.onset_s = trend.rise_from_s;
    }
    bool in_doubt = losses.rule == RULE_LOST && may_be_a_pool(&a->line, s);
    return in_doubt ? trend_under_rule(&losses, RULE_LOSING) : losses;
}
