#include "report/history/leak_match.h"

#include <math.h>
#include <string.h>

enum { PATH_BYTES = 9 };
#define RENAMED_RATE_SHARE 0.15

static bool same_text(const char *a, const char *b)
{
    return a && b && !strcmp(a, b);
}

static bool same_role(sighting a, sighting b)
{
    const char *of_a = a.finding->role, *of_b = b.finding->role;
    return (!of_a && !of_b) ||
           same_text(of_a ? of_a : a.run->run.role, of_b ? of_b : b.run->run.role);
}

/* A program that ran alone may since have been given a role. */
static bool are_like_stacks(sighting a, sighting b)
{
    const summary_finding *x = a.finding, *y = b.finding;
    return x->function && y->function && same_text(x->heap, y->heap) &&
           (!x->role || !y->role || same_role(a, b));
}

static bool share_a_path(const char *a, const char *b)
{
    for (const char *x = a; x && strnlen(x, PATH_BYTES) == PATH_BYTES; x += PATH_BYTES)
        for (const char *y = b; y && strnlen(y, PATH_BYTES) == PATH_BYTES; y += PATH_BYTES)
            if (!memcmp(x, y, PATH_BYTES))
                return true;
    return false;
}

bool leak_is_same(sighting a, sighting b)
{
    const summary_finding *x = a.finding, *y = b.finding;
    if (!x->function || !y->function)
        return x->function == y->function && !strcmp(x->id, y->id) && same_role(a, b);
    return ((!strcmp(x->id, y->id) && !strcmp(x->function, y->function)) ||
            share_a_path(x->paths, y->paths)) &&
           are_like_stacks(a, b);
}

/* The worse verdict; or for the same, the one with this id. */
static const summary_finding *better_match(const summary_finding *best, const summary_finding *f,
                                           const char *id)
{
    static const int rank[] = { [PL_BOUNDED] = 0, [PL_UNDECIDED] = 1, [PL_LEAK] = 2 };
    if (!best || best->verdict == f->verdict)
        return !best || !strcmp(f->id, id) ? f : best;
    return rank[f->verdict] > rank[best->verdict] ? f : best;
}

static const summary_finding *find_same(const run_summary *other, sighting own)
{
    const summary_finding *best = NULL;
    PL_EACH (f, other->findings)
        if (leak_is_same((sighting){ other, f }, own))
            best = better_match(best, f, own.finding->id);
    return best;
}

const summary_finding *leak_find(const run_summary *other, sighting own)
{
    const summary_finding *best = find_same(other, own);
    if (!own.finding->function || (best && best->verdict != PL_BOUNDED))
        return best;
    PL_EACH (f, other->findings) {
        const sighting candidate = { other, f };
        if (same_text(f->function, own.finding->function) && are_like_stacks(candidate, own) &&
            !find_same(own.run, candidate))
            best = better_match(best, f, own.finding->id);
    }
    return best;
}

double leak_rate_ratio(const summary_finding *a, const summary_finding *b)
{
    double per_cycle = a->rate_per_cycle / b->rate_per_cycle;
    return isfinite(per_cycle) ? per_cycle : a->rate_per_hour / b->rate_per_hour;
}

bool leak_is_unnamed(const summary_finding *f)
{
    return f->function && strstr(f->function, "+0x");
}

static bool is_renamed(const summary_finding *a, const summary_finding *b)
{
    bool same_place = same_text(a->source, b->source) || same_text(a->callers, b->callers) ||
                      share_a_path(a->callers, b->paths) || share_a_path(b->callers, a->paths) ||
                      leak_is_unnamed(a) || leak_is_unnamed(b);
    return same_place && fabs(log(leak_rate_ratio(a, b))) < RENAMED_RATE_SHARE;
}

const summary_finding *leak_follow(const run_summary *other, sighting own)
{
    const summary_finding *found = leak_find(other, own);
    if (own.finding->verdict != PL_LEAK || (found && found->verdict != PL_BOUNDED))
        return found;
    PL_EACH (f, other->findings) {
        const sighting candidate = { other, f };
        if (f->verdict == PL_BOUNDED || !are_like_stacks(candidate, own) ||
            !is_renamed(f, own.finding))
            continue;
        const summary_finding *itself = leak_find(own.run, candidate);
        if (!itself || itself->verdict == PL_BOUNDED)
            return f;
    }
    return found;
}

bool leak_contains(sighting series, sighting part)
{
    const summary_finding *whole = series.finding, *f = part.finding;
    if (whole->function || !same_role(series, part))
        return false;
    pl_series_kind kind = pl_series_kind_named(whole->id);
    if (kind == PL_SERIES_PRIVATE)
        return f->unit == PL_UNIT_BYTES && (f->function || pl_series_heap(f->id));
    return same_text(kind == PL_SERIES_THREADS ? "stacks" : pl_series_stacks(whole->id),
                     f->function ? f->heap : pl_series_heap(f->id));
}

/* The series that a heap's stacks make up, in the leak's role; or NULL. */
static const summary_finding *series_of(const run_summary *run, const char *heap, sighting leak)
{
    PL_EACH (f, run->findings)
        if (!f->function && same_role((sighting){ run, f }, leak) &&
            same_text(pl_series_stacks(f->id), heap))
            return f;
    return NULL;
}

static bool blames_a_stack(const run_summary *run, sighting leak)
{
    PL_EACH (f, run->findings)
        if (f->function && f->verdict == PL_LEAK && same_role((sighting){ run, f }, leak))
            return true;
    return false;
}

/* How much work a run did, in the cycles that both runs count, or else in seconds. */
static double length_of(const run_summary *summary, const run_summary *other)
{
    return summary->run.cycles && other->run.cycles ? (double)summary->run.cycles
                                                    : summary->run.duration_s;
}

static bool has_loaded(const run_summary *summary, const char *level)
{
    PL_AUTO char *line = pl_format("\n%s\n", level);
    return !summary->levels || strstr(summary->levels, line);
}

/* Whether the run's work would have set the leak off, and its series, which may be NULL, or else
 * its call stacks would have shown it. */
static bool could_have_shown(const run_summary *summary, const summary_finding *series,
                             bool by_stacks, sighting seen)
{
    const run_summary *leaking = seen.run;
    const summary_finding *leak = seen.finding;
    double share = length_of(summary, leaking) / length_of(leaking, summary);
    double onset = fmax(leak->onset_s / leaking->run.duration_s, 0);
    if ((leak->level && !has_loaded(summary, leak->level)) ||
        (share < onset + (1 - onset) / 2 && share < 2 * onset))
        return false;
    double lost = leak->rate_per_hour * leaking->run.duration_s * (share - onset);
    double hidden = series ? series->hidden_per_hour * summary->run.duration_s : NAN;
    return hidden <= lost || ((by_stacks || isnan(hidden)) && !(share < 0.5));
}

bool leak_is_cleared(const run_summary *by, const summary_finding *match, sighting leak)
{
    const summary_finding *f = leak.finding;
    if (!by->valid || (match && match->verdict != PL_BOUNDED))
        return false;
    bool imported = by->run.kind == PL_KIND_JUDGE;
    /* A heap is absent from a probed run that never used it; a runtime's, if it was not read. */
    const char *heap = f->function ? f->heap : pl_series_heap(f->id);
    bool probed = heap && pl_series_kind_of_heap(heap) != PL_SERIES_MANAGED_HEAP &&
                  (series_of(by, "malloc", leak) || series_of(by, "ProcessHeap", leak));
    if (!f->function)
        return (match || ((imported || probed) && by->verdict == PL_BOUNDED)) &&
               could_have_shown(by, match, false, leak);
    /* Only suspects are listed, so a stack's absence counts if the run could have named it. */
    const summary_finding *series = series_of(by, heap, leak);
    if (!match && !series && !probed)
        return false;
    bool by_stacks = match || imported || same_text(by->run.probe, "stacks");
    bool decided = match || (series ? series->verdict : by->verdict) == PL_BOUNDED ||
                   (by_stacks && blames_a_stack(by, leak));
    return decided && could_have_shown(by, series, by_stacks, leak);
}
