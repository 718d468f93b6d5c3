#include "report/trend/rules.h"

#include <float.h>
#include <math.h>

#include "report/stats/sample.h"
#include "report/stats/thresholds.h"
#include "report/trend/doubling.h"
#include "report/trend/sawtooth.h"

static const double window_shares[RULES_WINDOWS] = { 1 - START_UP_SHARE, LATER_WINDOWS };

static double per_second(const trend_window *w, double per_x)
{
    return per_x * curve_pace(window_curve(w));
}

static double steepest_possible(const trend_window *w)
{
    return fmax(0, w->line.slope) + SURE_Z * w->line.error;
}

static bool leads_flat(ar1_slope line, double margin)
{
    return line.slope >= sqrt(margin) * line.error;
}

/* This divides the chance of a false alarm by the number of series that could raise one. */
static double margin_for_a_leak(const decision *d)
{
    return LEAK_MARGIN + 2 * log(1.0 + d->input->comparisons);
}

/* Allocators creep for a while after a cache has filled. Bursts between long pauses are also how a
 * pool follows the highest demand, so they must pass the floor even where the bytes are exact. */
static bool is_large_enough(const trend_window *w, const decision *d)
{
    bool in_bursts =
        d->windows->ascent.longest_ended_pause > 2 * LATE_SHARE * d->windows->view.length;
    double least = in_bursts ? d->least_step : d->least_growth;
    return w->ascent.rise >= least * (w == d->windows ? 1 : CLEAR_FACTOR);
}

/* A shorter window can be seen through a sharper view, in which the growth has plainly ended. */
static bool has_stopped(const trend_window *w, double rate_per_s, const decision *d)
{
    for (const trend_window *later = w + 1; later < d->windows + d->count; later++)
        if (per_second(later, steepest_possible(later)) < (1 - MAJORITY) * rate_per_s)
            return true;
    return false;
}

/* The shorter a window, the more often the tail of a warm-up looks straight in it. One that is
 * slower than the window before cannot claim to be speeding up. */
static bool beats_settling(const trend_window *w, const decision *d)
{
    if (w->share > 0.5 || w == d->windows)
        return w->over_settling >= (d->high_water ? DOUBT_MARGIN : 0);
    bool slower =
        per_second(w, w->line.slope) < (1 - LATE_SHARE) * per_second(w - 1, w[-1].line.slope);
    const shape *growing = slower ? &w->shapes.line : &w->shapes.growing;
    return w->shapes.settling.fit.deviance - growing->fit.deviance >= USUAL_MARGIN;
}

static bool is_straight(const trend_window *w, decision *d)
{
    double later_try = w > d->windows ? USUAL_MARGIN / 2.0 : 0;
    return w->over_flat >= margin_for_a_leak(d) + later_try && w->ascent.steps >= LEAK_STEPS &&
           beats_settling(w, d) && !w->may_be_a_swing && !w->narrows &&
           !has_stopped(w, per_second(w, w->line.slope), d);
}

static bool grows_steadily(const trend_window *w, decision *d)
{
    return is_large_enough(w, d) && is_straight(w, d);
}

static double late_half(ascent a)
{
    return a.quarters[2] + a.quarters[3];
}

/* Bursts, and growth under a load that wanders, fit no smooth shape. They count if they are well
 * beyond what is given back, and keep coming. */
static bool keeps_climbing(const trend_window *w, decision *d)
{
    const double *q = w->ascent.quarters;
    bool in_every_quarter = fmin(fmin(q[0], q[1]), fmin(q[2], q[3])) > SMALL_SHARE;
    bool wanders =
        w->ascent.rise <= WANDERING_FACTOR * w->drawdown && w->over_settling >= -USUAL_MARGIN / 2.0;
    return w->share > LONG_WINDOW && !w->narrows && leads_flat(w->line, LEAK_MARGIN) &&
           is_large_enough(w, d) && w->ascent.steps >= LEAK_STEPS &&
           w->over_flat >= margin_for_a_leak(d) - USUAL_MARGIN &&
           w->ascent.rise >= CLEAR_FACTOR * w->drawdown && late_half(w->ascent) > EARLY_SHARE &&
           (wanders || (in_every_quarter && w->over_settling > -DOUBT_MARGIN));
}

static bool climbs_in_steps(const trend_window *w, decision *d)
{
    return !d->high_water && keeps_climbing(w, d);
}

static bool doubles(decision *d)
{
    return (d->fine_rate = doubling_rate(views_fine(d->seen), d->least_growth)) > 0;
}

static bool sawtooth_rises(decision *d)
{
    return (d->fine_rate = sawtooth_rate(views_fine(d->seen), d->least_growth)) > 0;
}

/* Growth that began too late for any window: a new high, beyond any earlier swing, and reached
 * faster than in the stretch before. */
static bool rose_in_the_last(decision *d, double stretch, double least)
{
    curve fine = views_fine(d->seen);
    size_t first = fine.count * EARLY_SHARE, late = PL_MAX(1, fine.count * stretch);
    if (fine.count <= first + 2 * late)
        return false;
    curve earlier = { fine.points + first, fine.count - late - first };
    double high = curve_peak(earlier)->y, rise = curve_end(fine)->y - high;
    double before = high - curve_peak((curve){ earlier.points, earlier.count - late })->y;
    ascent end =
        curve_ascent(curve_from(fine, fine.count - late - 1), fine.count == VIEW_FINE_POINTS);
    /* The larger a single step is beside all earlier growth, the longer a rest it needs. */
    double rest = end.pause / curve_span(fine),
           share = rise / (curve_end(fine)->y - fine.points->y);
    if (rise < fmax(least, end.steps >= LEAK_STEPS ? 0 : d->least_step) ||
        rise <= 2 * before + curve_drawdown(earlier).depth ||
        (end.steps < SINGLE_STEP && share > 0 && rest > share * EARLY_SHARE))
        return false;
    d->rise = rise;
    d->rise_from_s = curve_end(earlier)->time_s;
    return true;
}

/* A burst that ended a little earlier passes for a one-off in every window. The more of the total
 * it is, the longer it must have rested. */
static bool rose_at_the_end(decision *d)
{
    if (rose_in_the_last(d, LATE_SHARE, d->least_growth))
        return true;
    curve fine = views_fine(d->seen);
    double rest = curve_ascent(fine, false).pause / curve_span(fine);
    double total = fmax(d->input->magnitude, curve_peak(fine)->y);
    return rose_in_the_last(d, EARLY_SHARE, fmax(d->least_step, total * rest / EARLY_SHARE));
}

/* It has stood still about as long before, and then gone on: three steps, or two of like size. */
static bool may_only_pause(decision *d)
{
    curve all = view_curve(d->windows->source), warm = curve_from(all, d->windows->first);
    ascent a = curve_ascent(warm, !d->windows->source->minima);
    const double *step = a.largest;
    bool like = step[1] >= SURE_PACE * step[0] && step[0] + step[1] >= MOST_SHARE * a.rise;
    /* Clear of the noise, even a small step is one; and in a count, so is each of many. */
    double noise = d->input->exact ? 0 : d->least_step;
    bool few = step[0] + step[1] + step[2] + noise >= (1 - TRACE_SHARE) * a.rise;
    bool distinct = step[2] > TRACE_SHARE * a.rise + noise &&
                    (few || d->input->unit == PL_UNIT_COUNT) && curve_drawdown(warm).depth <= noise;
    if (!(a.steps >= DOUBT_STEPS || like || distinct) ||
        a.rise < fmax(d->least_step, SURE_Z * curve_drawdown(warm).depth) ||
        late_half(a) <= (distinct ? TRACE_SHARE : LATE_HALF_SHARE) ||
        a.pause >= CLEAR_FACTOR * a.longest_ended_pause ||
        a.longest_ended_pause < START_UP_SHARE * curve_span(warm))
        return false;
    d->rise = a.rise;
    d->rise_from_s = warm.points[0].time_s;
    return true;
}

/* In live bytes a jump is one block; in other series two may well be two subsystems starting. */
static bool may_double_again(decision *d)
{
    curve fine = views_fine(d->seen);
    double rise = doubling_so_far(fine, d->least_step, 2 + !d->input->exact, MOST_DOUBLING_FACTOR);
    if (rise > 0) {
        d->rise = rise;
        d->rise_from_s = fine.points->time_s;
    }
    return rise > 0;
}

/* Almost nothing of the rise came lately, and the rate was still falling smoothly as it did. */
static bool is_fading(decision *d)
{
    const trend_window *middle = &d->windows[d->count / 2];
    for (const trend_window *later = middle; later < d->windows + d->count; later++)
        if ((later->over_settling > 0 && later->over_flat >= LEAK_MARGIN) ||
            (later->over_settling > -LEAK_MARGIN && later->over_flat >= SURE_Z * LEAK_MARGIN &&
             late_half(later->ascent) >= 1 - MAJORITY))
            return false;
    return d->windows->ascent.quarters[3] < LATE_SHARE && middle->over_settling < -USUAL_MARGIN &&
           middle->shapes.settling.to == 1 && d->windows->ascent.rise >= d->least_growth;
}

static bool may_grow(const trend_window *w, decision *d)
{
    /* Neighbouring changes count as one step, so even a line has few in a short window. */
    bool gradual = w->ascent.steps >= fmin(LEAK_STEPS, EARLY_SHARE * window_curve(w).count);
    return w->ascent.rise >= (gradual ? d->least_growth : d->least_step) && !w->may_be_a_swing &&
           w->over_flat >= DOUBT_MARGIN && w->ascent.steps >= DOUBT_STEPS &&
           w->over_settling > -DOUBT_MARGIN && late_half(w->ascent) > LATE_HALF_SHARE;
}

/* A long climb that is slowing, or has only just ended, may go on. */
static bool climbed_until_lately(const trend_window *w, decision *d)
{
    return w == d->windows && w->ascent.steps >= LEAK_STEPS && w->over_flat >= LEAK_MARGIN &&
           w->ascent.rise >= fmax(d->least_step, DWARFING_FACTOR * w->drawdown) &&
           late_half(w->ascent) > LATE_HALF_SHARE &&
           w->ascent.pause < 2 * START_UP_SHARE * w->view.length;
}

static bool fell_too_seldom(decision *d)
{
    return sawtooth_is_unproven(views_fine(d->seen), d->least_step);
}

/* Wide swings leave a line unsure. That matters only if they seem to move up. */
static bool is_too_noisy(decision *d)
{
    const trend_window *longest = d->windows;
    double peak =
        d->input->magnitude > 0 ? d->input->magnitude : fabs(curve_peak(views_fine(d->seen))->y);
    double most = fmax(d->least_step, MOST_HIDDEN * peak);
    return d->uncertain_rise > most && longest->over_settling > -USUAL_MARGIN / 2.0 &&
           (longest->over_flat >= USUAL_MARGIN ||
            curve_slope(window_curve(longest)) * curve_span(window_curve(longest)) > most);
}

/* The quietest view decides a leak, but a pass must hold in all of them. */
static bool rises_in_some_view(decision *d)
{
    for (const trend_window *w = d->windows; w < d->windows + d->count && w->share > 0.5; w++)
        PL_EACH (v, d->seen->all) {
            curve stretch = curve_since(view_curve(v), (1 - w->share) * v->length);
            if (stretch.count < FEWEST_POINTS)
                continue;
            ascent a = curve_ascent(stretch, !v->minima);
            if (a.rise < CLEAR_FACTOR * d->least_growth || a.steps < LEAK_STEPS ||
                late_half(a) < LATE_HALF_SHARE)
                continue;
            ar1_slope line = ar1_line(stretch, d->seen->resolution);
            if (!leads_flat(line, 2 * DOUBT_MARGIN) ||
                has_stopped(w, line.slope * curve_pace(stretch), d))
                continue;
            shape_contest shapes = shapes_compete(stretch, d->seen->resolution, (one_offs){ 0 });
            if (shapes.growing.fit.deviance < shapes.settling.fit.deviance + USUAL_MARGIN / 2.0) {
                d->rise = a.rise;
                d->rise_from_s = stretch.points->time_s;
                return true;
            }
        }
    return false;
}

static bool has_no_window(decision *d)
{
    return !d->count;
}

/* A heap that came into use at the end of a run has had no time to fill. */
static bool came_late(decision *d)
{
    return d->seen->span_s < START_UP_SHARE * d->input->observed_s &&
           d->windows->ascent.rise >= d->least_growth;
}

static bool has_few_cycles(decision *d)
{
    return d->seen->few_cycles;
}

/* The first that holds decides. Each is asked of the whole series, or of each window in turn. */
static const struct {
    verdict_rule rule;
    bool (*holds)(decision *);
    bool (*holds_in)(const trend_window *, decision *);
} rules[] = {
    { RULE_FEW_READINGS, .holds = has_no_window },
    { RULE_LATECOMER, .holds = came_late },
    { RULE_STEADY, .holds_in = grows_steadily },
    { RULE_STAIRCASE, .holds_in = climbs_in_steps },
    { RULE_DOUBLING, .holds = doubles },
    { RULE_RISING_SAWTOOTH, .holds = sawtooth_rises },
    { RULE_FEW_CYCLES, .holds = has_few_cycles },
    { RULE_LATE_RISE, .holds = rose_at_the_end },
    { RULE_PAUSED, .holds = may_only_pause },
    { RULE_PAUSED, .holds = may_double_again },
    { RULE_MAY_GROW, .holds_in = keeps_climbing },
    { RULE_FADING, .holds = is_fading },
    { RULE_MAY_GROW, .holds_in = may_grow },
    { RULE_STILL_RISING, .holds_in = climbed_until_lately },
    { RULE_FEW_FALLS, .holds = fell_too_seldom },
    { RULE_NOISY, .holds = is_too_noisy },
    { RULE_MAY_GROW, .holds = rises_in_some_view },
    { RULE_BELOW_FLOOR, .holds_in = is_straight },
};

static void rest_on(decision *d, const trend_window *w)
{
    d->grounds = w;
    d->rise = w->ascent.rise;
    d->rise_from_s = window_curve(w).points[0].time_s;
}

static verdict_rule first_rule_that_holds(decision *d)
{
    for (size_t i = 0; i < PL_COUNT(rules); i++) {
        if (rules[i].holds && rules[i].holds(d))
            return rules[i].rule;
        for (const trend_window *w = d->windows; rules[i].holds_in && w < d->windows + d->count;
             w++)
            if (rules[i].holds_in(w, d)) {
                rest_on(d, w);
                return rules[i].rule;
            }
    }
    return RULE_LEVEL;
}

void rules_decide(const trend_input *input, const views *seen, decision *d)
{
    *d = (decision){ .input = input, .seen = seen, .uncertain_rise = INFINITY };
    for (size_t i = 0; i < RULES_WINDOWS; i++)
        d->count += window_measure(seen, window_shares[i], &d->windows[d->count]);
    double visible = fmax((input->unit == PL_UNIT_COUNT ? SURE_Z : 1) * seen->resolution, DBL_MIN);
    d->least_step = fmax(visible, input->min_growth);
    d->least_growth = input->exact ? visible : d->least_step;
    /* The longest window may hold warm-up. */
    for (const trend_window *w = d->windows + (d->count > 1); w < d->windows + d->count; w++)
        d->uncertain_rise = fmin(d->uncertain_rise, steepest_possible(w) * w->view.length);
    if (d->count) {
        rest_on(d, &d->windows[d->count / 2]);
        d->high_water = window_may_be_high_water(d->windows, seen);
    }
    d->rule = first_rule_that_holds(d);
}
