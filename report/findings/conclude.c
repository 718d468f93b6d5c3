/* The run's verdict and exit status, and what to show first. */
#include <math.h>
#include <string.h>

#include "report/findings/steps.h"
#include "report/stats/thresholds.h"
#include "store/model/frames.h"

enum { MOST_LISTED = 10 }; /* each of the undecided and the bounded */

/* A series that was read too seldom to judge, and never grew, is no reason to hold a run back. */
bool findings_leaves_doubt(const series_finding *series)
{
    bool idle = series->samples < FEWEST_READINGS && !(series->peak > series->first);
    return series->series->decides && series->trend.verdict == PL_UNDECIDED && !series->tolerated &&
           !idle;
}

static const suspect *worst_held(const findings *found)
{
    PL_EACH (s, found->suspects)
        if (s->trend.rule == RULE_HELD && !s->suppressed && !s->tolerated)
            return s;
    return NULL;
}

/* Held growth is under the floor, so it says little beside a stack that has passed that. */
static bool has_larger_doubt(const findings *found)
{
    PL_EACH (s, found->suspects)
        if (s->trend.verdict == PL_UNDECIDED && s->trend.rule != RULE_HELD && !s->suppressed &&
            s->trend.rise >= found->recording->criteria.min_growth_bytes)
            return true;
    return false;
}

static pl_verdict verdict_of(const findings *found)
{
    const pl_run *run = &found->recording->run;
    bool doubt = !found->valid || worst_held(found) || (run->awaits_cycle && !run->cycles);
    bool has_memory = false, memory_cleared = false, count_cleared = false;
    PL_EACH (s, found->suspects)
        if (s->confirmed && suspect_is_blamed(s))
            return PL_LEAK;
    PL_EACH (series, found->series) {
        if (series->fails_run)
            return PL_LEAK;
        bool is_memory = series->series->unit != PL_UNIT_COUNT;
        doubt |= findings_leaves_doubt(series);
        has_memory |= series->series->decides && is_memory;
        if (series->series->decides && (series->trend.verdict == PL_BOUNDED || series->tolerated))
            *(is_memory ? &memory_cleared : &count_cleared) = true;
    }
    return (has_memory ? memory_cleared : count_cleared) && !doubt ? PL_BOUNDED : PL_UNDECIDED;
}

static pl_exit_status exit_status_of(const findings *found)
{
    const pl_recording *recording = found->recording;
    if (recording->run.end == PL_END_ERROR)
        return PL_EXIT_ERROR;
    if (!found->valid)
        return PL_EXIT_TARGET_FAILED;
    if (found->verdict == PL_LEAK || recording->run.end == PL_END_BUDGET ||
        (found->over_budget && !recording->criteria.budgets_only_warn))
        return PL_EXIT_LEAK;
    return found->verdict == PL_BOUNDED ? PL_EXIT_BOUNDED : PL_EXIT_UNDECIDED;
}

static bool is_valid(const pl_run *run)
{
    return !run->target_failed && run->end != PL_END_ERROR && run->end != PL_END_CRASHED &&
           run->end != PL_END_HUNG && run->end != PL_END_OUT_OF_MEMORY;
}

/* First what the series does to the run, then memory before counts. */
static int lead_rank(const series_finding *series)
{
    const bool ranks[] = {
        series->fails_run, series->over_budget,     findings_leaves_doubt(series),
        series->tolerated, series->series->decides, series->series->unit == PL_UNIT_BYTES
    };
    int rank = 0;
    for (size_t i = 0; i < PL_COUNT(ranks); i++)
        rank = 2 * rank + ranks[i];
    return series->fails_run ? 1 << PL_COUNT(ranks) | !series->is_backing << 1 | (rank & 1) : rank;
}

/* Among leaks the fastest leads, but exact bytes are preferred to their echo in resident memory. */
static double lead_score(const findings *found, const series_finding *series)
{
    if (series->follows && series->follows->without_suppressed)
        return 0; /* its rate includes theirs */
    if (series->trend.verdict == PL_LEAK)
        return timeline_gain(found->recording, &series->trend) * (series->series->exact ? 2 : 1);
    return series->kind == PL_SERIES_PRIVATE ? INFINITY : series->peak;
}

static const series_finding *choose_lead(const findings *found)
{
    const series_finding *lead = NULL;
    PL_EACH (series, found->series)
        if (series->samples && (!lead || lead_rank(series) > lead_rank(lead) ||
                                (lead_rank(series) == lead_rank(lead) &&
                                 lead_score(found, series) > lead_score(found, lead))))
            lead = series;
    return lead;
}

static int rank_of(const suspect *s)
{
    return s->trend.verdict == PL_LEAK
               ? !suspect_is_blamed(s)
               : 2 + (s->trend.rule != RULE_HELD) + (s->trend.verdict == PL_BOUNDED);
}

/* A leak by the least that its rate can be; any other by how much it grew. */
static double weight_of(const pl_recording *recording, const suspect *s)
{
    if (s->trend.verdict == PL_LEAK)
        return timeline_gain(recording, &s->trend) *
               fmax(s->trend.rate_low / s->trend.rate_per_hour, 0.5);
    return PL_LAST(s->curve).value - (s->curve.count > 1 ? s->curve.items[0].value : 0);
}

static int worst_first(const void *a, const void *b)
{
    const suspect *x = a, *y = b;
    if (rank_of(x) != rank_of(y))
        return PL_ORDER(rank_of(x), rank_of(y));
    return x->weight != y->weight ? PL_ORDER(y->weight, x->weight) : strcmp(x->id, y->id);
}

/* What backs a leak is told with it, unless it would fail a run that the leak itself does not. */
static void drop_backing(suspect_list *suspects)
{
    PL_EACH (s, *suspects)
        if (s->backs && suspect_is_blamed(s) &&
            !(suspect_is_blamed(s->backs) && s->backs->confirmed))
            s->backs = NULL;
    size_t kept = 0;
    PL_EACH (s, *suspects) {
        if (s->backs)
            suspect_clear(s);
        else
            suspects->items[kept++] = *s;
    }
    suspects->count = kept;
}

static bool is_library_alone(const suspect *s)
{
    return !s->frames.count || suspect_frame_is_plumbing(&s->frames.items[s->headline_frame]);
}

/* What a script's library makes, the program keeps. The place where its container grows says more.
 */
static void put_keeper_first(suspect_list *suspects)
{
    const suspect *worst = suspects->items;
    if (!suspects->count || pl_runtime_of_heap(worst->heap) == PL_RUNTIMES ||
        !is_library_alone(worst))
        return;
    PL_EACH (s, *suspects)
        if (s->trend.verdict != PL_BOUNDED && !strcmp(s->heap, worst->heap) &&
            !is_library_alone(s) &&
            (double)s->grown_bytes >= SMALL_SHARE * (double)worst->grown_bytes) {
            suspect keeper = *s;
            memmove(suspects->items + 1, suspects->items, (size_t)(s - worst) * sizeof *s);
            *suspects->items = keeper;
            return;
        }
}

static void keep_the_worst(const pl_recording *recording, suspect_list *suspects)
{
    drop_backing(suspects);
    PL_EACH (s, *suspects)
        s->weight = weight_of(recording, s);
    PL_SORT(*suspects, worst_first);
    put_keeper_first(suspects);
    size_t kept = 0, listed[PL_LEAK + 1] = { 0 };
    PL_EACH (s, *suspects) {
        if (trend_grows_steadily(&s->trend) || listed[s->trend.verdict]++ < MOST_LISTED)
            suspects->items[kept++] = *s;
        else
            suspect_clear(s);
    }
    suspects->count = kept;
}

/* Lost blocks pin down pages that are mostly free, so they need not add up to the whole. */
static const suspect *choose_culprit(const findings *found)
{
    const series_finding *lead = found->lead && found->lead->fails_run ? found->lead : NULL;
    const suspect *worst = NULL;
    double gain = 0;
    PL_EACH (s, found->suspects) {
        if (!suspect_is_blamed(s) || (lead && !findings_holds(lead, s)))
            continue;
        worst = worst ? worst : s;
        gain += timeline_gain(found->recording, &s->trend) *
                (1 + BLOCK_OVERHEAD * s->blocks / fmax(1, s->bytes));
    }
    return lead && gain < PINNED_SHARE * timeline_gain(found->recording, &lead->trend) ? NULL
                                                                                       : worst;
}

void conclude(findings *found)
{
    const pl_run *run = &found->recording->run;
    found->valid = is_valid(run);
    found->over_budget = run->end == PL_END_BUDGET;
    PL_EACH (alert, found->recording->alerts) /* a custom heap can go over between two readings */
        found->over_budget |= alert->kind == PL_ALERT_BUDGET;
    PL_EACH (series, found->series)
        found->over_budget |= series->over_budget;
    keep_the_worst(found->recording, &found->suspects);
    found->verdict = verdict_of(found);
    found->exit_status = exit_status_of(found);
    found->lead = choose_lead(found);
    found->culprit = choose_culprit(found);
    found->held =
        found->verdict == PL_UNDECIDED && !has_larger_doubt(found) ? worst_held(found) : NULL;
}
