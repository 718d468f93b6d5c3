#include "report/history/compare.h"

#include <math.h>

#include "report/history/leak_match.h"

/* Two nights of one build differ by about this much, however narrow each one's own interval. */
#define RATE_SHARE 0.10
#define CEILING_SHARE 0.05
#define LEAST_CEILING_BYTES PL_MIB
#define LEAST_CEILING_COUNT 2

const char *change_name(change_kind kind)
{
    static const char *const names[] = { "new",     "faster", "higher", "same",
                                         "unclear", "slower", "lower",  "fixed" };
    return names[kind];
}

double comparison_rate(const comparison *c, const summary_finding *finding)
{
    return !finding ? NAN : c->per_cycle ? finding->rate_per_cycle : finding->rate_per_hour;
}

static double margin(const comparison *c, const summary_finding *finding)
{
    double share = (finding->rate_high - finding->rate_low) / 2 / finding->rate_per_hour;
    return isfinite(share) ? fabs(share * comparison_rate(c, finding)) : 0;
}

static bool leaks(const summary_finding *finding)
{
    return finding && finding->verdict == PL_LEAK;
}

/* With that of the other parts, if this run has split what the other tells as one suspect. */
static double whole_rate(const comparison *c, sighting part, sighting whole)
{
    double rate = comparison_rate(c, part.finding);
    PL_EACH (f, part.run->findings)
        if (f != part.finding && leaks(f) && leak_is_same((sighting){ part.run, f }, whole))
            rate += comparison_rate(c, f);
    return rate;
}

static change_kind compare_rates(const comparison *c, const change *pair)
{
    if (!c->before->run.step_name != !c->after->run.step_name)
        return CHANGE_SAME;
    const sighting was = { c->before, pair->before }, is = { c->after, pair->after };
    double before = whole_rate(c, was, is), after = whole_rate(c, is, was);
    double doubt = fmax(hypot(margin(c, pair->before), margin(c, pair->after)),
                        RATE_SHARE * fmin(before, after));
    return after - before > doubt   ? CHANGE_FASTER
           : before - after > doubt ? CHANGE_SLOWER
                                    : CHANGE_SAME;
}

static bool ceiling_moved(const change *pair)
{
    double before = pair->before->ceiling, after = pair->after->ceiling;
    double least = pair->after->unit == PL_UNIT_BYTES ? LEAST_CEILING_BYTES : LEAST_CEILING_COUNT;
    return fabs(after - before) >= fmax(least, CEILING_SHARE * fmin(before, after));
}

static void weigh(comparison *c, const summary_finding *before, const summary_finding *after)
{
    change pair = { .before = before, .after = after };
    if (leaks(before) && leaks(after))
        pair.kind = compare_rates(c, &pair);
    else if (leaks(after))
        pair.kind = leak_is_cleared(c->before, before, (sighting){ c->after, after })
                        ? CHANGE_NEW
                        : CHANGE_UNCLEAR;
    else if (leaks(before))
        pair.kind = leak_is_cleared(c->after, after, (sighting){ c->before, before })
                        ? CHANGE_FIXED
                        : CHANGE_UNCLEAR;
    else if (before && after && ceiling_moved(&pair))
        pair.kind = after->ceiling > before->ceiling ? CHANGE_HIGHER : CHANGE_LOWER;
    else
        return;
    PL_PUSH(c->changes, pair);
}

/* Within a kind: stacks before series, and each in its run's own order. */
static int worst_first(const void *left, const void *right)
{
    const change *a = left, *b = right;
    const summary_finding *x = a->after ? a->after : a->before,
                          *y = b->after ? b->after : b->before;
    if (a->kind != b->kind)
        return PL_ORDER(a->kind, b->kind);
    if (!x->function != !y->function)
        return x->function ? -1 : 1;
    return !a->after != !b->after ? PL_ORDER(!a->after, !b->after) : PL_ORDER(x, y);
}

static bool has_cycles(const run_summary *summary)
{
    PL_EACH (finding, summary->findings)
        if (leaks(finding) && !isfinite(finding->rate_per_cycle))
            return false;
    return summary->run.cycles && !summary->run.step_name;
}

/* Two files of one series each are compared whatever their columns are called. */
static const summary_finding *sole_series(const run_summary *summary)
{
    bool sole = summary->findings.count == 1 && summary->run.kind == PL_KIND_JUDGE;
    return sole ? summary_lead(summary) : NULL;
}

comparison compare_runs(const run_summary *before, const run_summary *after)
{
    comparison c = { before, after, .per_cycle = has_cycles(before) && has_cycles(after) };
    PL_AUTO bool *paired = pl_alloc(before->findings.count, sizeof *paired);
    PL_EACH (finding, after->findings) {
        const summary_finding *match = sole_series(before) && sole_series(after)
                                           ? sole_series(before)
                                           : leak_follow(before, (sighting){ after, finding });
        /* Of several matches the worst counts, so a leak's pair is chosen from the leak's side. */
        if (leaks(match) && !leaks(finding) && finding->function)
            continue;
        if (match)
            paired[match - before->findings.items] = true;
        weigh(&c, match, finding);
    }
    /* Several stacks may have become one; that does not fix any of them. */
    PL_EACH (finding, before->findings)
        if (leaks(finding) && !paired[finding - before->findings.items])
            weigh(&c, finding, leak_follow(after, (sighting){ before, finding }));
    PL_SORT(c.changes, worst_first);
    return c;
}

void comparison_clear(comparison *c)
{
    PL_CLEAR(c->changes);
}
