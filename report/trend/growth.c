#include "report/trend/growth.h"

#include <math.h>

#define ERRORS_IN_INTERVAL 2.2 /* Student's t for 95%, at the dozen or so independent points */
#define MODEL_ERROR 0.025      /* no real leak is quite straight */
#define SHORTEST_SHARE 0.22
#define FEWEST_POINTS 8
#define FEWEST_RISES 3.5
#define START_STRIDE 2

typedef struct {
    size_t first;
    fit_slope line;
} tail;

typedef struct {
    tail items[VIEW_POINTS];
    size_t count;
} tails;

static growth with_margin(fit_slope line, size_t onset, double share)
{
    double margin = ERRORS_IN_INTERVAL * line.error + share * fabs(line.slope);
    return (growth){ line.slope, line.slope - margin, line.slope + margin, onset, false };
}

growth growth_of_window(const evidence *e)
{
    return with_margin(e->line, e->first, 0);
}

/* Follows the line back for as long as the points keep to it. */
static size_t trace_back(track t, size_t first, fit_slope line)
{
    track fitted = track_from(t, first);
    double height = track_height(fitted, line.slope), scatter = track_scatter(fitted, line.slope);
    double middle = (fitted.points[0].x + track_end(t)->x) / 2;
    for (; first > 0; first--) {
        const track_point *point = &t.points[first - 1];
        double leeway = 3 * scatter + (line.error + 0.05 * line.slope) * (middle - point->x);
        if (fabs(point->y - line.slope * point->x - height) > leeway)
            break;
    }
    return first;
}

growth growth_of_staircase(const evidence *e)
{
    size_t onset = trace_back(view_track(&e->view), e->first, e->line);
    return with_margin(e->line, onset, 1 / sqrt(e->rises));
}

/* Lines through ever shorter ends of the run, longest first. None starts before a late onset, and
 * an end that holds only a burst or two says nothing of the rate. */
static void fit_tails(const evidence *e, double grain, tails *out)
{
    track all = view_track(&e->view);
    double knee = e->shapes.growing.from * track_end(all)->x;
    size_t first = all.count - track_since(all, knee).count;
    first = fmin(first, all.count - VIEW_FEWEST_POINTS);
    out->count = 0;
    for (; first < all.count; first += START_STRIDE) {
        track end = track_from(all, first);
        bool telling =
            first <= e->first || (end.count >= FEWEST_POINTS &&
                                  end.points[0].x <= (1 - SHORTEST_SHARE) * e->view.length &&
                                  track_rises(end, !e->view.troughs) >= FEWEST_RISES);
        if (telling || !out->count)
            out->items[out->count++] = (tail){ first, fit_line(end, grain) };
    }
}

static bool agrees_with_shorter(const tails *all, const tail *t)
{
    for (const tail *shorter = t + 1; shorter < all->items + all->count; shorter++)
        if (fabs(shorter->line.slope - t->line.slope) >
            3 * shorter->line.error + MODEL_ERROR * fabs(t->line.slope))
            return false;
    return true;
}

/* A bend swells a line's error, so the most exact line is also the longest straight one. */
static const tail *choose_tail(const tails *all)
{
    const tail *best = NULL;
    for (const tail *t = all->items; t < all->items + all->count; t++)
        if (t->line.slope > 0 && agrees_with_shorter(all, t) &&
            (!best || t->line.error + 0.002 * t->line.slope < best->line.error))
            best = t;
    return best;
}

/* How much faster the curve rose just before `first` than after, if warm-up was still fading. */
static double slowing_at(track all, size_t first, double slope)
{
    size_t reach = (all.count - first) / 2;
    if (first < reach)
        return 0;
    double earlier = track_slope((track){ all.points + first - reach, 2 * reach });
    return fmin(fmax(0, earlier - slope), slope / 2);
}

growth growth_of_steady_leak(const evidence *e, double grain)
{
    track all = view_track(&e->view);
    tails candidates;
    fit_tails(e, grain, &candidates);
    const tail *chosen = choose_tail(&candidates);
    if (!chosen)
        return growth_of_staircase(e);
    fit_slope line = chosen->line;
    growth g = with_margin(line, trace_back(all, chosen->first, line), MODEL_ERROR);
    g.low -= slowing_at(all, chosen->first, line.slope);

    /* When the rate keeps rising, the interval reaches from the whole run's up to the latest. */
    const shape *best = &e->shapes.growing;
    double overall = (shape_at(best, 1) - shape_at(best, 0)) / track_end(all)->x;
    if (best->power > 1) {
        g.low = fmin(g.low, overall - (g.high - g.rate));
        g.high = fmax(g.high, best->power * overall);
        g.accelerating = e->shapes.line.fit.deviance - best->fit.deviance > 6;
        g.onset = g.accelerating ? 0 : g.onset;
    }
    return g;
}
