#include "report/trend/evidence.h"

#include <math.h>

#define DOUBLINGS 4

static double effective_rises(track window, bool averaged)
{
    double climb[VIEW_POINTS], squares = 0, before = 0;
    track_climb(window, climb);
    for (size_t i = 1; i < window.count; i++) {
        double step = climb[i] - climb[i - 1];
        /* A mean spreads one step over two blocks. */
        squares += step * step + (averaged ? 2 * step * before : 0);
        before = step;
    }
    double rise = climb[window.count - 1] - climb[0];
    return squares > 0 ? rise * rise / squares : 0;
}

static void measure_climb(evidence *e)
{
    const track_point *points = e->window.points;
    double climb[VIEW_POINTS], span = track_end(e->window)->x - points[0].x, before = 0;
    track_climb(e->window, climb);
    e->rise = climb[e->window.count - 1] - climb[0];
    for (size_t quarter = 0, i = 1; e->rise > 0 && quarter < 4; quarter++) {
        double x = points[0].x + span * (quarter + 1) / 4;
        while (i + 1 < e->window.count && points[i].x < x)
            i++;
        double short_by = (points[i].x - x) / (points[i].x - points[i - 1].x);
        double reached = (climb[i] - short_by * (climb[i] - climb[i - 1]) - climb[0]) / e->rise;
        e->quarters[quarter] = reached - before;
        before = reached;
    }
}

bool evidence_weigh(const view *v, const view *stepped, double share, evidence *out)
{
    track window = track_tail(view_track(v), share), warm = track_tail(view_track(v), 0.9);
    if (window.count < VIEW_FEWEST_POINTS)
        return false;
    shape_contest shapes = shapes_compete(window, v->grain);
    track earlier = { warm.points, warm.count - window.count + 2 };
    *out = (evidence){
        .view = v,
        .share = share,
        .window = window,
        .shapes = shapes,
        .over_flat = shapes.flat.fit.deviance - shapes.growing.fit.deviance,
        .over_settling = shapes.settling.fit.deviance - shapes.growing.fit.deviance,
        .rises = effective_rises(track_tail(view_track(stepped), share), !v->troughs),
        .give_back = track_give_back(window),
        .earlier_give_back = track_give_back(earlier),
        .line = fit_line(window, v->grain),
    };
    measure_climb(out);
    return true;
}

typedef struct {
    double x, size;
} jump;

/* Takes the largest jump out of the climb; it may be spread over three steps. */
static jump take_jump(track t, double *steps)
{
    size_t at = 1;
    for (size_t i = 1; i < t.count; i++)
        if (steps[i] > steps[at])
            at = i;
    jump taken = { t.points[at].x, 0 };
    for (size_t i = at - 1; i <= at + 1 && i < t.count; i++) {
        taken.size += steps[i];
        steps[i] = 0;
    }
    return taken;
}

double evidence_of_doubling(track fine, double least_rise)
{
    if (fine.count < TREND_FEWEST_READINGS)
        return 0;
    double *steps = pl_alloc(fine.count, sizeof *steps), jumped = 0;
    track_climb(fine, steps);
    double rise = steps[fine.count - 1] - steps[0];
    for (size_t i = fine.count; i-- > 0;)
        steps[i] -= steps[i ? i - 1 : 0];
    jump jumps[DOUBLINGS];
    for (size_t i = 0; i < DOUBLINGS; i++) {
        jumps[i] = take_jump(fine, steps);
        jumped += jumps[i].size;
    }
    free(steps);
    if (jumped < fmax(least_rise, 0.6 * rise) ||
        jumps[DOUBLINGS - 1].size <= track_give_back(fine) / 2)
        return 0;
    double least = INFINITY, most = 0, waits[DOUBLINGS - 1];
    for (size_t i = 0; i + 1 < DOUBLINGS; i++) {
        waits[i] = jumps[i].x - jumps[i + 1].x;
        if (waits[i] <= 0)
            return 0;
        double by_size = jumps[i].size / jumps[i + 1].size;
        double by_wait = i ? waits[i - 1] / waits[i] : by_size;
        least = fmin(least, fmin(by_size, by_wait));
        most = fmax(most, fmax(by_size, by_wait));
    }
    bool overdue = track_end(fine)->x - jumps[0].x >= 1.2 * most * waits[0];
    return least > 1.3 && most < 1.5 * least && !overdue ? jumps[1].size / waits[0] : 0;
}
