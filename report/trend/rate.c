#include "report/trend/rate.h"

#include <math.h>

#include "report/stats/sample.h"
#include "report/stats/thresholds.h"

typedef struct {
    size_t first;
    ar1_slope line;
} tail;

typedef struct {
    tail items[VIEW_POINTS];
    size_t count;
} tails;

static rate_estimate with_margin(ar1_slope line, size_t onset, double share)
{
    double margin =
        student_quantile(INTERVAL_Z, FEWEST_READINGS) * line.error + share * fabs(line.slope);
    return (rate_estimate){ line.slope, line.slope - margin, line.slope + margin, onset, false };
}

rate_estimate rate_of_window(const trend_window *w)
{
    return with_margin(w->line, w->first, 0);
}

/* Follows the line back for as long as the points keep to it. */
static size_t trace_back(curve c, size_t first, ar1_slope line)
{
    curve fitted = curve_from(c, first);
    double height = curve_intercept(fitted, line.slope),
           scatter = curve_scatter(fitted, line.slope);
    double middle = (fitted.points[0].x + curve_end(c)->x) / 2;
    for (; first > 0; first--) {
        const curve_point *point = &c.points[first - 1];
        double leeway =
            SURE_Z * scatter + (line.error + SMALL_SHARE * line.slope) * (middle - point->x);
        if (fabs(point->y - line.slope * point->x - height) > leeway)
            break;
    }
    return first;
}

rate_estimate rate_of_staircase(const trend_window *w)
{
    size_t onset = trace_back(view_curve(&w->view), w->first, w->line);
    return with_margin(w->line, onset, 1 / sqrt(w->ascent.steps));
}

/* Lines through ever shorter ends of the run, longest first. None starts before a late onset, and
 * an end that holds only a burst or two says nothing of the rate. */
static void fit_tails(const trend_window *w, double resolution, tails *out)
{
    curve all = view_curve(&w->view);
    double knee = w->shapes.growing.from * curve_end(all)->x;
    size_t first = all.count - curve_since(all, knee).count;
    first = fmin(first, all.count - FEWEST_POINTS);
    out->count = 0;
    for (; first < all.count; first += 2) {
        curve end = curve_from(all, first);
        bool telling =
            first <= w->first || (end.count >= FEWEST_POINTS_IF_SHORT &&
                                  end.points[0].x <= (1 - EARLY_SHARE) * w->view.length &&
                                  curve_ascent(end, !w->view.minima).steps >= LEAK_STEPS);
        if (telling || !out->count)
            out->items[out->count++] = (tail){ first, ar1_line(end, resolution) };
    }
}

static bool agrees_with_shorter(const tails *all, const tail *t)
{
    for (const tail *shorter = t + 1; shorter < all->items + all->count; shorter++)
        if (fabs(shorter->line.slope - t->line.slope) >
            SURE_Z * shorter->line.error + TRACE_SHARE * fabs(t->line.slope))
            return false;
    return true;
}

/* A bend swells a line's error, so the most exact line is also the longest straight one. */
static const tail *choose_tail(const tails *all)
{
    const tail *best = NULL;
    for (const tail *t = all->items; t < all->items + all->count; t++)
        if (t->line.slope > 0 && agrees_with_shorter(all, t) &&
            (!best || t->line.error + RATE_TIE * t->line.slope < best->line.error))
            best = t;
    return best;
}

/* How much faster the curve rose just before `first` than after, if warm-up was still fading. */
static double slowing_at(curve all, size_t first, double slope)
{
    size_t reach = (all.count - first) / 2;
    if (first < reach)
        return 0;
    double earlier = curve_slope((curve){ all.points + first - reach, 2 * reach });
    return fmin(fmax(0, earlier - slope), slope / 2);
}

rate_estimate rate_of_steady_leak(const trend_window *w, double resolution)
{
    curve all = view_curve(&w->view);
    tails candidates;
    fit_tails(w, resolution, &candidates);
    const tail *chosen = choose_tail(&candidates);
    if (!chosen)
        return rate_of_staircase(w);
    ar1_slope line = chosen->line;
    rate_estimate g = with_margin(line, trace_back(all, chosen->first, line), TRACE_SHARE);
    g.low -= slowing_at(all, chosen->first, line.slope);

    /* When the rate keeps rising, the interval reaches from the whole run's up to the latest. */
    const shape *best = &w->shapes.growing;
    double overall = (shape_at(best, 1) - shape_at(best, 0)) / curve_end(all)->x;
    if (best->power > 1) {
        g.low = fmin(g.low, overall - (g.high - g.rate));
        g.high = fmax(g.high, best->power * overall);
        g.accelerating = w->shapes.line.fit.deviance - best->fit.deviance > DOUBT_MARGIN;
        g.onset = g.accelerating ? 0 : g.onset;
    }
    return g;
}
