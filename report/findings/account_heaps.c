/* Account: a heap is the sum of its call stacks. They can show growth that the total hides, and
 * they clear the total only as far as their amounts add up to its growth. */
#include <math.h>

#include "report/findings/steps.h"
#include "report/stacks/detect.h"
#include "report/stacks/turnover.h"
#include "report/stats/thresholds.h"

typedef struct {
    analysis *a;
    const series_finding *heap;
    bool (*set_aside)(const suspect *); /* or NULL */
} question;

static bool counts(const question *q, const suspect *s)
{
    return findings_holds(q->heap, s) && !(q->set_aside && q->set_aside(s));
}

/* The heap's stacks, less those for which a runtime's live heap decides. */
static stack_list own_stacks(const question *q, bool *has_managed)
{
    stack_list all =
        stacks_of_heap(&q->a->recording->profile, pl_series_stacks(q->heap->series->name));
    *has_managed = managed_remove_from(&q->a->managed, &all);
    return all;
}

static bool has_managed_stacks(const question *q)
{
    bool has_managed;
    free(own_stacks(q, &has_managed).items);
    return has_managed;
}

/* A runtime's threads allocate between a reading and its snapshot, so its stacks cannot be taken
 * from the total: the others are added up. */
static pl_readings own_readings(const question *q)
{
    bool has_managed;
    PL_AUTO stack_list stacks = own_stacks(q, &has_managed);
    return has_managed ? tally_readings(&q->a->line, stacks) : remainder_of(q->a, q->heap);
}

static trend_result judge_without(const question *q, stack_list stacks)
{
    PL_AUTO pl_readings rest = own_readings(q), part = tally_readings(&q->a->line, stacks);
    remainder_subtract(&rest, part);
    trend_input input = analysis_input(q->a, q->heap, rest);
    trend_result result = trend_judge(&input);
    if (result.verdict == PL_BOUNDED)
        result.ceiling = q->heap->second_half_peak;
    return result;
}

static double per_hour_of_run(const question *q, double amount)
{
    const timeline *line = &q->a->line;
    return amount * PL_HOUR_S / (PL_LAST(line->moments).time_s - line->moments.items->time_s);
}

/* The heap's stacks that renew their blocks, and are under no suspicion. */
static turnover innocent_turnover(const question *q, double from_s)
{
    const pl_profile *profile = &q->a->recording->profile;
    PL_AUTO bool *suspected = pl_alloc(profile->stacks.count, sizeof *suspected);
    PL_EACH (s, q->a->found->suspects)
        PL_EACH (stack, s->stacks)
            suspected[*stack] = s->accounted.verdict != PL_BOUNDED || !counts(q, s);
    PL_AUTO stack_list all = own_stacks(q, &(bool){ false });
    PL_KEEP_IF(stack, all, !suspected[*stack]);
    return turnover_of(&q->a->line, all, from_s, TURNOVER_TO_CLEAR);
}

/* A full cache of entries of unequal size wanders, and can seem to rise. */
static trend_result allow_for_turnover(const question *q, trend_result total, stack_list aside)
{
    PL_AUTO_OF(turnover) t = innocent_turnover(q, total.rise_from_s);
    double room = t.filled + t.chance;
    if (total.verdict == PL_BOUNDED) {
        total.hidden_per_hour += per_hour_of_run(q, room);
    } else if (t.rise > total.rise / 2 &&
               turnover_explains(&t, t.rise, q->a->recording->criteria.min_growth_bytes)) {
        stacks_append(&t.stacks, aside);
        trend_result rest = judge_without(q, t.stacks);
        if (rest.verdict == PL_BOUNDED)
            total = trend_cleared(&total, RULE_TURNOVER, q->heap->peak,
                                  rest.hidden_per_hour + per_hour_of_run(q, room));
    }
    return total;
}

/* Too few snapshots for a trend. The stacks clear the total unless that itself rose steadily, or
 * rose at the end in stacks too small to be listed. */
static trend_result judge_by_stacks(const question *q, trend_result total, stack_list aside)
{
    const series_finding *heap = q->heap;
    const timeline *line = &q->a->line;
    if (!stacks_have_enough_snapshots(line) || line->moments.count >= FEWEST_READINGS ||
        heap->samples < FEWEST_SNAPSHOTS ||
        (line->recording->profile.partial &&
         heap->last > heap->chart.items[heap->chart.count - 2].value))
        return total;
    PL_EACH (s, q->a->found->suspects)
        if (counts(q, s) && s->accounted.verdict != PL_BOUNDED)
            return total;
    PL_AUTO stack_list all =
        stacks_of_heap(&line->recording->profile, pl_series_stacks(heap->series->name));
    PL_AUTO_OF(stack_tally) sum = { 0 }, left_out = { 0 };
    stack_history h = tally_stacks(&sum, line, all);
    curve set_aside = tally_stacks(&left_out, line, aside).bytes;
    for (size_t i = 0; set_aside.count == h.bytes.count && i < h.bytes.count; i++)
        h.bytes.points[i].y -= set_aside.points[i].y;
    h.cohort_count = 0;
    if (steadiness_of_intervals(&h).p_value > LIKELY_P)
        total = trend_cleared(&total, RULE_STACKS_LEVEL, heap->peak, NAN);
    return total;
}

/* The summed rates of the stacks with this verdict. */
static trend_result sum_of_stacks(const question *q, const trend_result *total, pl_verdict verdict)
{
    trend_result sum =
        trend_under_rule(total, verdict == PL_LEAK ? RULE_STACKS_LEAK : RULE_STACKS_IN_DOUBT);
    sum.rise = sum.rate_per_hour = sum.rate_low = sum.rate_high = sum.rate_per_cycle = 0;
    sum.rise_from_s = sum.onset_s = NAN;
    double whole = timeline_gain(q->a->recording, total);
    PL_EACH (s, q->a->found->suspects) {
        const trend_result *part = &s->accounted;
        bool dominates = whole > 0 && timeline_gain(q->a->recording, part) > whole / 2;
        if (!counts(q, s) || part->verdict != verdict || !(part->rise > 0) ||
            (verdict == PL_LEAK && !s->sure && !dominates && total->verdict != PL_LEAK))
            continue;
        sum.shape = sum.rise || verdict != PL_LEAK ? sum.shape : part->shape;
        trend_add(&sum, part);
        sum.rise_from_s = fmin(sum.rise_from_s, part->rise_from_s);
        sum.onset_s = fmin(sum.onset_s, part->onset_s);
    }
    return sum;
}

/* Whether the stacks tell of the same growth as the total, only more exactly. */
static bool sharpens(const pl_recording *recording, const trend_result *sum,
                     const trend_result *total)
{
    double part = timeline_gain(recording, sum), whole = timeline_gain(recording, total);
    double margin = whole * (total->rate_high - total->rate_low) / total->rate_per_hour;
    return fabs(part - whole) <= margin && fabs(part - whole) > COARSEST_SHARE * whole &&
           part * (sum->rate_high - sum->rate_low) / sum->rate_per_hour < margin / 2;
}

/* Its growth may be none: it takes the place of other memory, or is within chance. */
static bool is_explained_away(const suspect *s)
{
    return s->accounted.rule == RULE_DISPLACES || s->accounted.rule == RULE_WITHIN_CHANCE;
}

/* A total is no surer than the stacks that make up its growth. */
static trend_result allow_for_doubts(const question *q, trend_result total, stack_list aside)
{
    if (total.verdict != PL_LEAK)
        return total;
    PL_AUTO stack_list doubted = { 0 };
    verdict_rule rule = RULE_NONE;
    PL_EACH (s, q->a->found->suspects)
        if (counts(q, s) && is_explained_away(s)) {
            stacks_append(&doubted, s->stacks);
            rule = s->accounted.rule;
        }
    stacks_append(&doubted, aside);
    if (!rule || judge_without(q, doubted).verdict == PL_LEAK)
        return total;
    return analysis_doubt(q->a, &total, rule);
}

trend_result account_for_heap_without(analysis *a, const series_finding *heap,
                                      bool (*set_aside)(const suspect *))
{
    const question q = { a, heap, set_aside };
    PL_AUTO stack_list aside = { 0 };
    PL_EACH (s, a->found->suspects)
        if (findings_holds(heap, s) && !counts(&q, s))
            stacks_append(&aside, s->stacks);
    trend_result total =
        aside.count || has_managed_stacks(&q) ? judge_without(&q, aside) : heap->own;
    total = total.rule == RULE_FEW_READINGS ? judge_by_stacks(&q, total, aside)
                                            : allow_for_turnover(&q, total, aside);
    total = allow_for_doubts(&q, total, aside);

    trend_result leaks = sum_of_stacks(&q, &total, PL_LEAK);
    trend_result doubts = sum_of_stacks(&q, &total, PL_UNDECIDED);
    double floor =
        heap->series->unit == PL_UNIT_COUNT ? FEW_BLOCKS : a->recording->criteria.min_growth_bytes;
    bool in_doubt = doubts.rise > 0 && doubts.rise >= floor;
    if (total.verdict == PL_LEAK)
        return leaks.rise > 0 && !doubts.rise && sharpens(a->recording, &leaks, &total) ? leaks
                                                                                        : total;
    doubts.wait_s = a->recording->run.duration_s / 2;
    return leaks.rise > 0 ? leaks : total.verdict == PL_BOUNDED && in_doubt ? doubts : total;
}

/* Blocks that are freed past the probe go on counting. Real ones, even untouched, take up address
 * space. */
static bool exceeds_the_process(const findings *found, const series_finding *heap, double rise)
{
    const series_finding *memory = findings_of_kind(found, PL_SERIES_PRIVATE);
    const series_finding *space = findings_of_kind(found, PL_SERIES_VIRTUAL);
    if (heap->kind != PL_SERIES_MALLOC || !memory || !space || heap->last <= memory->peak)
        return false;
    const series_finding *slack = findings_of_kind(found, PL_SERIES_RESIDENT_SLACK);
    double room = slack ? slack->peak : memory->peak;
    return rise >
           2 * (space->peak - space->first) + room + found->recording->criteria.min_growth_bytes;
}

void account_for_heaps(analysis *a)
{
    PL_EACH (series, a->found->series) {
        bool has_stacks = (series->series->unit == PL_UNIT_BYTES ? a->has_memory_stacks
                                                                 : a->line.moments.count) &&
                          series->series->decides && pl_series_stacks(series->series->name);
        series->without_managed = has_stacks && has_managed_stacks(&(question){ a, series, NULL });
        trend_result result = has_stacks ? account_for_heap_without(a, series, NULL) : series->own;
        bool questioned =
            result.verdict == PL_LEAK && exceeds_the_process(a->found, series, result.rise);
        if (result.verdict == PL_LEAK && !has_stacks && replaces_unseen_blocks(a, series, &result))
            result = trend_under_rule(&result, RULE_DISPLACES);
        series->accounted = questioned ? trend_under_rule(&result, RULE_EXCEEDS_RESIDENT)
                                       : allow_for_runtimes(a, series, result);
    }
}
