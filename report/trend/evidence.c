#include "report/trend/evidence.h"

#include <math.h>

#define LONG_SHARE 0.6
#define FEWEST_IN_SHORT_WINDOW 8
#define FEW_TROUGHS 20
#define WIDEST_GAP 0.35 /* of the window, between troughs */
#define PAUSE_GAIN 0.02 /* of the rise */
#define STEP_CHARGE 14  /* deviance: a step that is closed slightly wrong passes for a trend */
#define LUCK_CHARGE 20  /* over the count: of many views of few troughs, one is straight by luck */

/* A pause is a stretch in which the climb gains next to nothing. */
static void measure_pauses(evidence *e, const double *climb)
{
    track window = evidence_window(e);
    for (size_t first = 0, last = 0; last < window.count; last++) {
        while (climb[last] - climb[first] > PAUSE_GAIN * e->rise)
            first++;
        e->pause = window.points[last].x - window.points[first].x;
        if (first > 0 && climb[window.count - 1] - climb[last] > 2 * PAUSE_GAIN * e->rise)
            e->longest_ended_pause = fmax(e->longest_ended_pause, e->pause);
    }
}

static void measure_climb(evidence *e)
{
    track window = evidence_window(e);
    const track_point *points = window.points;
    double climb[VIEW_POINTS], span = track_end(window)->x - points[0].x, before = 0;
    track_climb(window, climb);
    e->rise = climb[window.count - 1] - climb[0];
    for (size_t quarter = 0, i = 1; e->rise > 0 && quarter < 4; quarter++) {
        double x = points[0].x + span * (quarter + 1) / 4;
        while (i + 1 < window.count && points[i].x < x)
            i++;
        double short_by = (points[i].x - x) / (points[i].x - points[i - 1].x);
        double reached = (climb[i] - short_by * (climb[i] - climb[i - 1]) - climb[0]) / e->rise;
        e->quarters[quarter] = reached - before;
        before = reached;
    }
    measure_pauses(e, climb);
}

/* Whether no long part of the stretch goes unseen. */
static bool covers(track window, double from, double to)
{
    double widest = to - track_end(window)->x, before = from;
    for (size_t i = 0; i < window.count; before = window.points[i++].x)
        widest = fmax(widest, window.points[i].x - before);
    return widest <= WIDEST_GAP * (to - from);
}

/* What blurs a slope: jitter from point to point, and whatever is gained only to be given back.
 * Few points show less of the shape, and may be quiet by luck. */
static double noise_of(track window, double grain)
{
    double climb[VIEW_POINTS], strayed = 0, count = window.count;
    track_climb(window, climb);
    for (size_t i = 0; i < window.count; i++)
        strayed += fabs(window.points[i].y - climb[i]);
    return (track_roughness(window) + 2 * strayed / count + grain) * (1 + 6 / count) / sqrt(count);
}

static bool choose_view(const views *from, evidence *e)
{
    double quietest = INFINITY;
    PL_EACH (candidate, from->all) {
        view v = *candidate;
        track window = track_since(view_track(&v), (1 - e->share) * v.length);
        if (window.count < (e->share > LONG_SHARE ? VIEW_FEWEST_POINTS : FEWEST_IN_SHORT_WINDOW) ||
            track_pace(window) <= 0 ||
            (v.troughs && !covers(window, (1 - e->share) * v.length, v.length)))
            continue;
        one_offs steps = steps_remove(window, e->share > LONG_SHARE);
        double noise = v.handicap * noise_of(window, from->grain);
        if (noise < quietest) {
            e->source = candidate;
            e->view = v;
            e->first = v.count - window.count;
            quietest = noise;
            e->steps = steps;
        }
    }
    return isfinite(quietest);
}

/* The slope with most weight on the middle, so that a swing cut off at either end does not tilt it.
 */
static double tapered_slope(track t)
{
    double span = track_end(t)->x - t.points[0].x, weights = 0, x = 0, y = 0, cross = 0, square = 0;
    for (size_t i = 0; i < t.count; i++) {
        double along = (t.points[i].x - t.points[0].x) / span,
               above = t.points[i].y - t.points[0].y;
        double weight = along * along * (1 - along) * (1 - along);
        weights += weight;
        x += weight * along;
        y += weight * above;
        cross += weight * along * above;
        square += weight * along * along;
    }
    return (cross - x * y / weights) / (square - x * x / weights) / span;
}

/* Swings that die down lift their troughs too, but unlike a leak they leave their middle level. */
static bool is_narrowing(const evidence *e, const views *from)
{
    track window = evidence_window(e), fine = views_fine(from);
    size_t first = 0;
    while (first < fine.count && fine.points[first].time_s < window.points[0].time_s)
        first++;
    track means = track_from(fine, first);
    if (!e->view.troughs || window.count > FEW_TROUGHS || means.count < 2 * window.count)
        return false;
    double share = tapered_slope(means) * track_pace(means) / (e->line.slope * track_pace(window));
    return share > -0.5 && share < 0.25;
}

bool evidence_weigh(const views *from, double share, evidence *e)
{
    *e = (evidence){ .share = share };
    if (!choose_view(from, e))
        return false;
    track window = evidence_window(e), all = view_track(&e->view);
    e->shapes = shapes_compete(window, from->grain);
    e->over_flat =
        e->shapes.flat.fit.deviance - e->shapes.growing.fit.deviance - STEP_CHARGE * e->steps.count;
    if (e->view.troughs)
        e->over_flat -= LUCK_CHARGE / (double)window.count;
    e->over_settling = e->shapes.settling.fit.deviance - e->shapes.growing.fit.deviance;
    e->line_over_settling = e->shapes.settling.fit.deviance - e->shapes.line.fit.deviance;
    e->rises = track_rises(window, !e->view.troughs);
    e->give_back = track_give_back(window);
    double onset = fmax(window.points[0].x, e->shapes.growing.from * track_end(all)->x);
    track before = { all.points, fmin(all.count, all.count - track_since(all, onset).count + 2) };
    e->growing_share = 1 - onset / e->view.length;
    e->earlier_give_back = track_give_back(track_since(before, 0.1 * e->view.length));
    e->line = fit_line(window, from->grain);
    measure_climb(e);
    e->narrowing = is_narrowing(e, from);
    return true;
}
