#include "report/text/ranking.h"

#include <math.h>
#include <string.h>

#define FEW_SERIES 8

static int tier(const series_finding *finding)
{
    static const int by_verdict[] = { [PL_LEAK] = 1, [PL_UNDECIDED] = 2, [PL_BOUNDED] = 3 };
    if (finding->fails_run || finding->over_budget)
        return 0;
    return by_verdict[finding->trend.verdict] + (finding->series->decides ? 0 : 3);
}

static double weight(const series_finding *finding)
{
    bool bounded = finding->trend.verdict == PL_BOUNDED;
    double value = bounded ? finding->last : finding->trend.rate_per_hour;
    return isfinite(value) ? value : -(double)INFINITY;
}

static int worst_first(const void *left, const void *right)
{
    const series_finding *a = *(const series_finding *const *)left;
    const series_finding *b = *(const series_finding *const *)right;
    if (tier(a) != tier(b))
        return PL_ORDER(tier(a), tier(b));
    if (a->series->unit != b->series->unit)
        return PL_ORDER(a->series->unit, b->series->unit);
    return weight(a) != weight(b) ? PL_ORDER(weight(b), weight(a)) : PL_ORDER(a, b);
}

series_ranking ranking_of_series(const findings *found)
{
    series_ranking ranking = { 0 };
    PL_EACH (finding, found->series)
        PL_PUSH(ranking, finding);
    PL_SORT(ranking, worst_first);
    return ranking;
}

bool ranking_is_notable(const findings *found, const series_finding *finding)
{
    bool moved = finding->peak != finding->first || finding->last != finding->first;
    return finding == found->lead || finding->over_budget ||
           (finding->trend.verdict != PL_BOUNDED && moved);
}

bool ranking_shows_all(const findings *found)
{
    return found->recording->run.kind == PL_KIND_JUDGE && found->series.count <= FEW_SERIES;
}

bool ranking_is_total(const series_finding *finding)
{
    return finding->kind == PL_SERIES_PRIVATE || finding->kind == PL_SERIES_MALLOC;
}

bool ranking_is_repeat(const findings *found, const series_finding *finding)
{
    if ((finding->kind == PL_SERIES_PRIVATE && !finding->growing_part) ||
        finding->kind == PL_SERIES_MAPPINGS || finding->is_backing)
        return true;
    PL_EACH (s, found->suspects)
        if (suspect_is_blamed(s) && finding->kind != PL_SERIES_PRIVATE &&
            (findings_holds(finding, s) ||
             (finding->kind == PL_SERIES_THREADS && !strcmp(s->heap, "stacks"))))
            return true;
    return pl_series_heap(finding->series->name) && found->lead->kind == PL_SERIES_PRIVATE &&
           !found->lead->growing_part;
}

bool ranking_explains_verdict(const findings *found, const suspect *s)
{
    if (s->trend.verdict == PL_BOUNDED || s->suppressed || s->tolerated || s->contained)
        return false;
    if (found->held)
        return trend_grows_steadily(&s->trend);
    return s->trend.verdict == PL_LEAK ||
           (found->verdict != PL_BOUNDED && found->suspects.items->trend.verdict != PL_LEAK);
}

int ranking_of_status(pl_exit_status status)
{
    static const pl_exit_status order[] = { PL_EXIT_ERROR, PL_EXIT_TARGET_FAILED, PL_EXIT_LEAK,
                                            PL_EXIT_UNDECIDED };
    int rank = 0;
    while (rank < (int)PL_COUNT(order) && order[rank] != status)
        rank++;
    return rank;
}
