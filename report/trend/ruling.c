#include "report/trend/ruling.h"

#include <float.h>
#include <math.h>

#include "report/trend/doubling.h"
#include "report/trend/teeth.h"

/* Margins are in deviance, where 4 is the usual 5% test. The shorter a window, the more often
 * chance or the tail of a warm-up looks straight in it, so the more it has to show. */
static const struct {
    double share, over_settling, worth;
} window_terms[RULING_WINDOWS] = {
    { 0.9, -0.5, 1 }, { 0.7, 0, 1.5 }, { 0.52, 0, 1.5 }, { 0.35, 4, 1.5 }, { 0.24, 4, 1.5 },
};

#define LEAK_OVER_FLAT 12        /* about one chance in two thousand */
#define LEAK_RISES 3.5           /* three steps could be three subsystems starting */
#define MOST_IN_LAST_QUARTER 0.7 /* more, and it has only just begun */
#define WANDERING_ALLOWANCE 4.0
#define DOUBT_OVER_FLAT 7
#define DOUBT_RISES 2.5
#define DOUBT_UNDER_SETTLING 6
#define CLEARLY_UNDER_SETTLING 8
#define STAIRS_POINTS 16 /* fewer may all rise by luck */
#define GRAINS_WORTH_NOTICE 3
#define MOST_HIDDEN 0.25 /* of the peak, over the run */

static bool is_worth_it(const evidence *e, const ruling *r)
{
    return e->rise >= r->worth * window_terms[e->number].worth && !e->narrowing;
}

static double per_second(const evidence *e, double per_x)
{
    return per_x * track_pace(evidence_window(e));
}

/* A short spell of growth may be no more than one tooth of a saw. */
static bool outgrows_the_past(const evidence *e)
{
    return e->growing_share > 0.45 || e->rise > 1.5 * e->earlier_give_back;
}

/* A shorter window can be seen through a sharper view, in which the growth has plainly ended. */
static bool has_stopped(const evidence *e, const ruling *r)
{
    for (const evidence *later = e + 1; later < r->windows + r->count; later++)
        if (per_second(later, later->line.slope + 3 * later->line.error) <
            0.4 * per_second(e, e->line.slope))
            return true;
    return false;
}

/* A short window that is slower than the one before cannot claim to be speeding up: the last few
 * entries of a cache come by chance. */
static double over_settling(const evidence *e, const ruling *r)
{
    bool slower = e > r->windows && e->share < 0.5 &&
                  per_second(e, e->line.slope) < 0.9 * per_second(e - 1, e[-1].line.slope);
    bool speeds_up = e->shapes.growing.power > 1 || e->shapes.growing.from > 0;
    return slower && speeds_up ? e->line_over_settling : e->over_settling;
}

static bool is_straight(const evidence *e, const ruling *r)
{
    return !e->narrowing && e->over_flat >= r->over_flat && e->rises >= LEAK_RISES &&
           e->quarters[3] < MOST_IN_LAST_QUARTER &&
           over_settling(e, r) >= window_terms[e->number].over_settling && outgrows_the_past(e) &&
           !has_stopped(e, r);
}

static bool grows_steadily(const evidence *e, const ruling *r)
{
    return is_worth_it(e, r) && is_straight(e, r);
}

/* Where the load wanders, no shape fits much better than another. A rise that is well beyond the
 * wandering, and spread over the whole run, still counts. */
static bool rises_through_noise(const evidence *e, const ruling *r)
{
    double late_share = e->quarters[2] + e->quarters[3];
    bool wanders = e->rise >= 1.7 * e->give_back && e->rise <= 5 * e->give_back;
    bool spread = e->rises >= LEAK_RISES + 1 && late_share >= 0.3 && late_share <= 0.8;
    return e->number == 0 && wanders && spread &&
           e->over_flat >= r->over_flat - WANDERING_ALLOWANCE &&
           e->over_settling >= -WANDERING_ALLOWANCE / 2 && is_worth_it(e, r) && !has_stopped(e, r);
}

/* Bursts fit no smooth shape, and pause between them. They count if they keep coming. */
static bool climbs_stairs(const evidence *e, const ruling *r)
{
    const double *q = e->quarters;
    bool keeps_coming = fmin(fmin(q[0], q[1]), fmin(q[2], q[3])) > 0.04 && q[2] + q[3] > 0.22;
    /* Noise can draw a staircase too, but hardly a long one that never steps down. */
    bool clean = e->rise >= 12 * e->give_back && evidence_window(e).count >= STAIRS_POINTS;
    bool beyond_chance = clean ? e->over_flat >= DOUBT_OVER_FLAT
                               : e->over_flat >= r->over_flat - 5 && e->rise >= 3 * e->give_back;
    return e->share > 0.6 && keeps_coming && beyond_chance && e->rises >= 4 && is_worth_it(e, r) &&
           e->over_settling > -CLEARLY_UNDER_SETTLING;
}

static bool may_grow(const evidence *e, const ruling *r)
{
    return e->rise >= r->worth && !e->narrowing && outgrows_the_past(e) &&
           e->over_flat >= DOUBT_OVER_FLAT - (e == r->windows) && e->rises >= DOUBT_RISES &&
           e->over_settling > -DOUBT_UNDER_SETTLING;
}

/* The latest window still rises, by more than a trace of what went before. */
static bool still_settles(const evidence *e, const ruling *r)
{
    return e == &r->windows[r->count - 1] && e->rise >= fmax(r->worth, 0.05 * r->windows->rise) &&
           outgrows_the_past(e) && e->over_flat >= DOUBT_OVER_FLAT && e->rises >= 2;
}

/* It has stood still about as long before, and then went on. */
static bool may_only_pause(const evidence *e, const ruling *r)
{
    return e == r->windows && e->rise >= r->worth && e->over_flat >= DOUBT_OVER_FLAT &&
           e->rises >= 4 && e->quarters[2] + e->quarters[3] > 0.2 &&
           e->pause < 2 * e->longest_ended_pause;
}

/* Almost nothing of the rise came lately, and the rate was still falling smoothly as it did. */
static bool is_fading(const ruling *r)
{
    const evidence *middle = &r->windows[r->count / 2];
    for (const evidence *later = middle; later < r->windows + r->count; later++)
        if (later->over_settling > 0.5 && later->over_flat >= DOUBT_OVER_FLAT)
            return false;
    return r->windows->quarters[3] < 0.07 && r->windows->rise >= r->worth &&
           middle->over_settling < -CLEARLY_UNDER_SETTLING && middle->shapes.settling.to == 1;
}

typedef struct {
    double low, high;
} range;

/* Leaves out the lowest and highest tenth. */
static range range_of(track t, double from_share, double to_share)
{
    double values[VIEW_FINE_POINTS];
    size_t first = from_share * t.count, count = to_share * t.count - first;
    for (size_t i = 0; i < count; i++)
        values[i] = t.points[first + i].y;
    double low = track_ranked(values, count, count / 10);
    return (range){ low, track_ranked(values, count, count - 1 - count / 10) };
}

/* Wide swings leave a line unsure. That matters only if they move: a leak would lift both their
 * troughs and their peaks. */
static bool is_too_noisy(const ruling *r, track fine)
{
    if (fine.count < VIEW_FEWEST_POINTS)
        return false;
    range early = range_of(fine, 0.1, 0.55), late = range_of(fine, 0.55, 1);
    double peak = fmax(fabs(late.low), fabs(late.high));
    double hidden = r->hidden_per_s * (track_end(fine)->time_s - fine.points[0].time_s);
    return fmin(late.low - early.low, late.high - early.high) > 0.03 * peak &&
           hidden > fmax(r->worth, MOST_HIDDEN * peak);
}

/* Growth that began too late for any window: beyond any earlier swing, and right up to the end. */
static bool has_just_turned(const ruling *r, track fine)
{
    track end = track_from(fine, fine.count - fine.count / 12);
    if (end.count < VIEW_FEWEST_POINTS)
        return false;
    track earlier = { fine.points + fine.count / 4, fine.count - end.count - fine.count / 4 };
    double top = track_end(end)->y, rise = top - end.points[0].y;
    return rise >= fmax(r->worth, 4 * track_give_back(earlier)) &&
           top - end.points[end.count * 2 / 3].y > rise / 4 &&
           track_rises(end, true) >= DOUBT_RISES;
}

/* The tightest bound that any window but the longest, which may hold warm-up, puts on growth. */
static double hidden_per_s(const ruling *r)
{
    double hidden = INFINITY;
    for (const evidence *e = r->windows + (r->count > 1); e < r->windows + r->count; e++)
        hidden = fmin(hidden, per_second(e, fmax(0, e->line.slope) + 3 * e->line.error));
    return hidden;
}

static bool any_window(ruling *r, bool (*shows)(const evidence *, const ruling *))
{
    for (const evidence *e = r->windows; e < r->windows + r->count; e++)
        if (shows(e, r)) {
            r->grounds = e;
            return true;
        }
    return false;
}

static ruling_kind decide(ruling *r, const views *seen)
{
    r->grounds = &r->windows[r->count / 2];
    if (any_window(r, grows_steadily))
        return RULED_STEADY;
    if (any_window(r, climbs_stairs))
        return RULED_STAIRCASE;
    if (any_window(r, rises_through_noise))
        return RULED_STEADY;
    r->fine_rate = doubling_rate(views_fine(seen), r->worth);
    if (r->fine_rate > 0)
        return RULED_DOUBLING;
    r->fine_rate = teeth_gain(views_fine(seen), r->worth);
    if (r->fine_rate > 0)
        return RULED_RISING_TEETH;
    if (is_fading(r))
        return RULED_FADING;
    if (any_window(r, may_grow))
        return RULED_MAY_GROW;
    if (any_window(r, may_only_pause))
        return RULED_MAY_PAUSE;
    if (any_window(r, still_settles))
        return RULED_STILL_SETTLING;
    if (has_just_turned(r, views_fine(seen)))
        return RULED_JUST_TURNED;
    if (teeth_only_one(views_fine(seen), r->worth))
        return RULED_ONE_TOOTH;
    if (is_too_noisy(r, views_fine(seen)))
        return RULED_TOO_NOISY;
    return any_window(r, is_straight) ? RULED_SLIGHT : RULED_LEVEL;
}

void ruling_reach(const trend_input *input, const views *seen, ruling *r)
{
    *r = (ruling){ .kind = RULED_TOO_SHORT };
    for (size_t number = 0; number < RULING_WINDOWS; number++)
        if (evidence_weigh(seen, window_terms[number].share, &r->windows[r->count]))
            r->windows[r->count++].number = number;
    if (!r->count)
        return;
    double floor = input->exact ? 0 : input->min_growth;
    r->worth = fmax(fmax(floor, GRAINS_WORTH_NOTICE * seen->grain), DBL_MIN);
    /* This divides the chance of a false alarm by the number of series that could raise one. */
    r->over_flat = LEAK_OVER_FLAT + 2 * log(1.0 + input->rivals);
    r->hidden_per_s = hidden_per_s(r);
    r->kind = decide(r, seen);
}
