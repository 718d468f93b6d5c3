#include "report/trend/window.h"

#include <math.h>

#include "report/stats/thresholds.h"

/* What blurs a slope: jitter from point to point, and whatever is gained only to be given back.
 * Few points show less of the shape, and may be quiet by luck. */
static double noise_of(curve stretch, double resolution)
{
    double fit[VIEW_POINTS], strayed = 0, count = stretch.count;
    curve_isotonic(stretch, fit);
    for (size_t i = 0; i < stretch.count; i++)
        strayed += fabs(stretch.points[i].y - fit[i]);
    return (curve_roughness(stretch) + 2 * strayed / count + resolution) *
           (1 + FEWEST_READINGS / (2 * count)) / sqrt(count);
}

static bool choose_view(const views *from, trend_window *w)
{
    bool is_long = w->share > LONG_WINDOW;
    double quietest = INFINITY;
    PL_EACH (candidate, from->all) {
        view v = *candidate;
        curve stretch = curve_since(view_curve(&v), (1 - w->share) * v.length);
        if (v.doubts_only || stretch.count < (is_long ? FEWEST_POINTS : FEWEST_POINTS_IF_SHORT) ||
            curve_pace(stretch) <= 0)
            continue;
        /* A smooth curve has troughs only where it has grown flat. */
        if (v.minima && curve_span(stretch) < w->share * v.length / 2)
            continue;
        one_offs removed = one_offs_remove(stretch, is_long);
        /* A program that its leak slows down, or a busy machine stalls, bends against time but not
         * against its cycles. */
        double handicap = v.by_cycle ? 1 : TIME_HANDICAP * exp(DWARFING_FACTOR * from->unevenness);
        double noise = handicap * noise_of(stretch, from->resolution);
        if (noise < quietest) {
            *w = (trend_window){ w->share, candidate, v, v.count - stretch.count,
                                 .one_offs = removed };
            quietest = noise;
        }
    }
    return isfinite(quietest);
}

/* Swings that die down lift their troughs too, but unlike a leak they leave their middle level. */
static bool is_narrowing(const trend_window *w, const views *from)
{
    curve troughs = window_curve(w), means = views_fine(from);
    while (means.count && means.points->time_s < troughs.points->time_s)
        means = curve_from(means, 1);
    if (!w->view.minima || troughs.count >= 2 * FEWEST_READINGS || means.count < 2 * troughs.count)
        return false;
    double share =
        curve_tapered_slope(means) * curve_pace(means) / (w->line.slope * curve_pace(troughs));
    return fabs(share) < EARLY_SHARE;
}

static bool may_be_a_swing(const trend_window *w)
{
    curve all = view_curve(&w->view);
    double onset = fmax(all.points[w->first].x, w->shapes.growing.from * curve_end(all)->x);
    curve before = { all.points, PL_MIN(all.count, all.count - curve_since(all, onset).count + 2) };
    double earlier = curve_drawdown(curve_since(before, START_UP_SHARE * w->view.length)).depth;
    return onset > LONG_WINDOW * w->view.length && w->ascent.rise <= CLEAR_FACTOR * earlier;
}

bool window_measure(const views *from, double share, trend_window *w)
{
    w->share = share;
    if (!choose_view(from, w))
        return false;
    curve stretch = window_curve(w);
    w->shapes = shapes_compete(stretch, from->resolution, w->one_offs);
    /* Two steps that are both closed slightly wrong still pass for a trend. */
    w->over_flat = w->shapes.flat.fit.deviance - w->shapes.growing.fit.deviance -
                   LEAK_MARGIN * w->one_offs.count;
    w->over_settling = w->shapes.settling.fit.deviance - w->shapes.growing.fit.deviance;
    w->ascent = curve_ascent(stretch, !w->view.minima);
    w->drawdown = curve_drawdown(stretch).depth;
    w->line = ar1_line(stretch, from->resolution);
    w->may_be_a_swing = may_be_a_swing(w);
    w->narrows = is_narrowing(w, from);
    return true;
}

static double fit_at(curve c, const double *fit, double share)
{
    return fit[c.count - curve_since(c, share * curve_end(c)->x).count];
}

/* They never fall, and gain about as much each time that the run grows tenfold. Many small steps
 * then draw a logarithm, but a few need not. */
bool window_may_be_high_water(const trend_window *w, const views *from)
{
    curve fine = views_fine(from);
    double fit[CURVE_MOST_FITTED];
    curve_isotonic(fine, fit);
    double start = fit_at(fine, fit, START_UP_SHARE * START_UP_SHARE),
           warm = fit_at(fine, fit, START_UP_SHARE), since = fit[fine.count - 1] - warm;
    const shape *settling = &w->shapes.settling;
    bool logarithmic = w->over_settling < -USUAL_MARGIN && settling->to == 1 &&
                       settling->power >= 0 &&
                       curve_drawdown(fine).depth <= SMALL_SHARE * w->ascent.rise;
    bool few = w->ascent.steps < FEW_BLOCKS && w->ascent.quarters[0] < MOST_SHARE &&
               w->ascent.longest_ended_pause >= START_UP_SHARE * w->view.length &&
               WANDERING_FACTOR * w->drawdown <= w->ascent.rise;
    return (logarithmic && warm - fit[0] >= EARLY_SHARE * since) ||
           (few && warm - start >= MAJORITY * since);
}
