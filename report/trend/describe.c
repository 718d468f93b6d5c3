#include "report/trend/describe.h"

#include <math.h>

#include "report/stats/thresholds.h"
#include "report/trend/rate.h"

double describe_peak(const trend_input *input, double share)
{
    const pl_reading *last = &input->readings[input->count - 1];
    double from_s = last->time_s - share * (last->time_s - input->readings->time_s);
    double peak = last->value;
    for (size_t i = input->count; i-- > 0 && input->readings[i].time_s >= from_s;)
        peak = input->readings[i].value > peak ? input->readings[i].value : peak;
    return peak;
}

/* Measured from the first reading of one cycle to the first of another. NAN without cycles. */
static double cycles_per_hour(const trend_input *input, double from_s)
{
    const pl_reading *first = NULL, *last = NULL;
    for (size_t i = 1; i < input->count; i++) {
        const pl_reading *reading = &input->readings[i];
        if (reading->time_s >= from_s && reading->cycle > reading[-1].cycle) {
            first = first ? first : reading;
            last = reading;
        }
    }
    if (!first || last->cycle <= first->cycle || last->time_s <= first->time_s)
        return NAN;
    return ((double)last->cycle - first->cycle) * PL_HOUR_S / (last->time_s - first->time_s);
}

/* Turns a rate per unit of the curve's x into rates per hour and per cycle. */
static void set_rate(trend_result *r, const decision *d, rate_estimate g, curve over, bool by_cycle)
{
    if (curve_pace(over) <= 0) /* the clock stood still */
        over = window_curve(d->grounds);
    double pace = curve_pace(over) * PL_HOUR_S;
    r->rate_per_hour = g.rate * pace;
    r->rate_low = g.low * pace;
    r->rate_high = g.high * pace;
    r->rate_per_cycle =
        by_cycle ? g.rate : r->rate_per_hour / cycles_per_hour(d->input, over.points[0].time_s);
}

/* How far each point lies from the shape; or, without one, from the curve that never falls. */
static curve residuals_of(curve c, const shape *fitted, curve_point *out)
{
    double fit[VIEW_POINTS];
    curve_isotonic(c, fit);
    for (size_t i = 0; i < c.count; i++) {
        double expected = fitted ? shape_at(fitted, c.points[i].x / curve_end(c)->x) : fit[i];
        out[i] = (curve_point){ .y = c.points[i].y - expected };
    }
    return (curve){ out, c.count };
}

/* Draws the curve that leaves these residuals at the view's last points, one-offs included. */
static void draw(trend_result *r, const view *source, curve residuals)
{
    const curve_point *points = source->points + source->count - residuals.count;
    double offset = curve_intercept(residuals, 0), band = 2 * curve_scatter(residuals, 0);
    for (size_t i = 0; i < residuals.count; i++) {
        double value = points[i].y - residuals.points[i].y + offset;
        r->curve[i] = (trend_point){ points[i].time_s, value, value - band, value + band };
    }
    r->curve_count = residuals.count;
}

static double end_of_warm_up(const trend_input *input, curve c)
{
    const curve_point *knee = curve_knee(c);
    return knee == c.points ? input->readings->time_s : knee->time_s;
}

static void describe_line(trend_result *r, const decision *d)
{
    const trend_window *w = d->grounds;
    curve all = view_curve(w->source);
    rate_estimate g =
        d->rule == RULE_STEADY ? rate_of_steady_leak(w, d->seen->resolution) : rate_of_staircase(w);
    /* What was given back once may be given back again. */
    g.low = fmax(0, g.low - w->one_offs.fallen / (w->share * w->view.length));
    r->has_fallen = w->one_offs.fallen > 0;
    set_rate(r, d, g, curve_from(all, g.onset), w->view.by_cycle);
    r->onset_s = g.onset ? all.points[g.onset].time_s : r->onset_s;

    shape line = { .power = 1, .to = 1, .fit.slope = g.rate * curve_end(all)->x };
    curve_point points[VIEW_POINTS];
    if (d->input->wants_curve)
        draw(r, w->source,
             residuals_of(curve_from(view_curve(&w->view), g.onset),
                          g.accelerating ? &w->shapes.growing : &line, points));
    /* What came before the onset was either quiet, or a warm-up. */
    curve before = { all.points + g.onset / 2, g.onset - g.onset / 2 + 1 };
    bool late =
        all.points[g.onset].x > START_UP_SHARE * w->view.length && curve_slope(before) < g.rate / 2;
    r->warm_up_s = end_of_warm_up(d->input, late ? (curve){ all.points, g.onset + 1 } : all);
    if (d->rule == RULE_STEADY)
        r->shape = g.accelerating ? SHAPE_ACCELERATING : late ? SHAPE_LATE_ONSET : SHAPE_LINEAR;
}

static void describe_leak(trend_result *r, const decision *d)
{
    r->onset_s = r->warm_up_s = d->input->readings->time_s;
    if (d->rule == RULE_STEADY || d->rule == RULE_STAIRCASE)
        return describe_line(r, d);
    /* Jumps and teeth show the rate only to within one of themselves. */
    double factor = d->rule == RULE_DOUBLING ? 2 : CLEAR_FACTOR;
    set_rate(r, d,
             (rate_estimate){ d->fine_rate, d->fine_rate / factor, .high = d->fine_rate * factor },
             views_fine(d->seen), d->seen->fine_by_cycle);
    r->rise = d->fine_rate * curve_span(views_fine(d->seen));
    r->rise_from_s = r->onset_s;
}

static void draw_shape(trend_result *r, const view *source, curve c, const shape *fitted)
{
    curve_point points[2][VIEW_POINTS];
    curve of_shape = residuals_of(c, fitted, points[0]);
    curve of_isotonic = residuals_of(c, NULL, points[1]);
    /* Readings without noise show up any shape that is only near the truth. */
    bool poor = curve_scatter(of_shape, 0) > SURE_Z * curve_scatter(of_isotonic, 0);
    draw(r, source, poor ? of_isotonic : of_shape);
}

/* Fits all but the start-up's leap, for the chart and to give the shape a name. */
static trend_shape draw_best_shape(trend_result *r, const decision *d)
{
    const trend_window *longest = d->windows;
    curve c = curve_from(view_curve(&longest->view), longest->view.count * SMALL_SHARE);
    shape_contest shapes = shapes_compete(c, d->seen->resolution, (one_offs){ 0 });
    bool grows = shapes.growing.fit.deviance < shapes.settling.fit.deviance;
    const shape *best = grows ? &shapes.growing : &shapes.settling;
    bool flat = shapes.flat.fit.deviance < best->fit.deviance + LEAK_MARGIN;
    if (d->input->wants_curve)
        draw_shape(r, longest->source, c, flat ? &shapes.flat : best);
    if (flat)
        return longest->one_offs.count ? SHAPE_STEP : SHAPE_FLAT;
    if (grows)
        return SHAPE_CREEPING;
    return best->to < 1 ? SHAPE_FILLED : SHAPE_SETTLED;
}

/* When the curve had made all but a trace of its rise. */
static double time_at_top(const trend_input *input, curve c)
{
    double fit[VIEW_POINTS];
    curve_isotonic(c, fit);
    double top = fit[c.count - 1];
    double leeway = fmax(TRACE_SHARE * (top - fit[0]), SURE_Z * curve_roughness(c));
    size_t at = 0;
    while (fit[at] < top - leeway)
        at++;
    return at ? c.points[at].time_s : input->readings->time_s;
}

/* Where a window reaches back into a large warm-up, only the growth since is in doubt. If there
 * is none, the knee was the last of the steps in question. */
static void leave_out_warm_up(trend_result *r, curve all)
{
    curve warm = all;
    while (warm.count > 2 && warm.points->time_s < r->warm_up_s)
        warm = curve_from(warm, 1);
    double rise = curve_ascent(warm, false).rise;
    if (rise > 0 && warm.points->time_s > r->rise_from_s &&
        warm.points->y - all.points->y > DWARFING_FACTOR * rise) {
        r->rise = rise;
        r->rise_from_s = warm.points->time_s;
    }
}

static void describe_course(trend_result *r, const decision *d, double span_s)
{
    const trend_window *w = r->verdict == PL_BOUNDED ? &d->windows[d->count - 1] : d->grounds;
    curve all = view_curve(d->windows->source);
    set_rate(r, d, rate_of_window(w), window_curve(w), w->view.by_cycle);
    trend_shape drawn = draw_best_shape(r, d);
    r->warm_up_s = fmin(end_of_warm_up(d->input, all), d->input->readings->time_s + span_s / 2);
    if (r->verdict == PL_UNDECIDED) {
        r->wait_s = d->rule == RULE_NOISY || d->rule == RULE_FEW_FALLS ? span_s : span_s / 2;
        leave_out_warm_up(r, all);
        return;
    }
    r->shape = d->rule == RULE_BELOW_FLOOR ? r->shape : drawn;
    r->ceiling = describe_peak(d->input, 0.5);
    r->ceiling_at_s = time_at_top(d->input, all);
}

/* The interval is the range of the rates from one reading to the next. */
static void describe_few_readings(trend_result *r, const trend_input *input, double span_s)
{
    const pl_reading *last = &input->readings[input->count - 1];
    const pl_reading *warm = &input->readings[input->count >= FEWEST_SNAPSHOTS];
    if (last->time_s <= warm->time_s)
        return;
    r->wait_s = span_s * fmax(1, 2.0 * FEWEST_READINGS / input->count - 1);
    r->rise = last->value - warm->value;
    r->rise_from_s = warm->time_s;
    r->rate_per_hour = r->rise / (last->time_s - warm->time_s) * PL_HOUR_S;
    r->rate_per_cycle = r->rate_per_hour / cycles_per_hour(input, warm->time_s);
    r->rate_low = r->rate_high = r->rate_per_hour;
    for (const pl_reading *at = warm; at < last; at++)
        if (at[1].time_s > at->time_s) {
            double between = (at[1].value - at->value) / (at[1].time_s - at->time_s) * PL_HOUR_S;
            r->rate_low = fmin(r->rate_low, between);
            r->rate_high = fmax(r->rate_high, between);
        }
}

trend_result describe_decision(const decision *d)
{
    const trend_input *input = d->input;
    trend_result r = trend_of_rule(d->rule);
    if (!input->count)
        return r;
    double span_s = input->readings[input->count - 1].time_s - input->readings->time_s;
    if (!d->count) {
        describe_few_readings(&r, input, span_s);
        return r;
    }
    r.rise = d->rise;
    r.rise_from_s = d->rise_from_s;
    if (r.verdict == PL_LEAK)
        describe_leak(&r, d);
    else
        describe_course(&r, d, span_s);
    return r;
}
