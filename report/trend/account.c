#include "report/trend/account.h"

#include <math.h>
#include <stdio.h>

#include "report/trend/growth.h"

#define SAY(a, ...) snprintf((a)->result.reason, sizeof(a)->result.reason, __VA_ARGS__)
#define RECENT_SHARE 0.1 /* of the run: headroom is counted from the peak in this much */

typedef struct {
    const trend_input *input;
    const views *seen;
    const ruling *ruled;
    double first_s, last_s;
    trend_result result;
} account;

static pl_label amount(const account *a, double value)
{
    return pl_amount(value, a->input->unit);
}

static pl_label span(const account *a, double span_s)
{
    return trend_span(span_s, a->input->step_name);
}

static double peak_of_last(const account *a, double share)
{
    const pl_reading *readings = a->input->readings;
    double from_s = a->last_s - share * (a->last_s - a->first_s);
    double peak = readings[a->input->count - 1].value;
    for (size_t i = a->input->count; i-- > 0 && readings[i].time_s >= from_s;)
        peak = readings[i].value > peak ? readings[i].value : peak;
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

static pl_label rate(const account *a, double per_hour)
{
    const trend_result *r = &a->result;
    double per_cycle = r->rate_per_hour != 0 ? per_hour * r->rate_per_cycle / r->rate_per_hour
                                             : per_hour / cycles_per_hour(a->input, a->first_s);
    return trend_pace(per_hour, per_cycle, a->last_s - a->first_s, a->input->unit,
                      a->input->step_name);
}

/* Turns a growth per unit of the track's x into rates per hour and per cycle. */
static void quote(account *a, growth g, track over, bool by_cycle)
{
    trend_result *r = &a->result;
    if (track_pace(over) <= 0) /* the clock stood still */
        over = evidence_window(a->ruled->grounds);
    double pace = track_pace(over) * PL_HOUR_S;
    r->rate_per_hour = g.rate * pace;
    r->rate_low = g.low * pace;
    r->rate_high = g.high * pace;
    r->rate_per_cycle =
        by_cycle ? g.rate : r->rate_per_hour / cycles_per_hour(a->input, over.points[0].time_s);
}

/* The first point at which the curve has made all but this share of its climb. */
static const track_point *settled_point(track t, double share)
{
    double climb[VIEW_POINTS];
    track_climb(t, climb);
    double top = climb[t.count - 1];
    double leeway = fmax(share * (top - climb[0]), t.count > 2 ? 3 * track_roughness(t) : 0);
    size_t at = 0;
    while (climb[at] < top - leeway)
        at++;
    return &t.points[at];
}

/* How far each point lies from the shape. */
static track misses_of(track t, const shape *fitted, track_point *out)
{
    for (size_t i = 0; i < t.count; i++)
        out[i] =
            (track_point){ .y = t.points[i].y - shape_at(fitted, t.points[i].x / track_end(t)->x) };
    return (track){ out, t.count };
}

/* The same for the closest curve that never falls. */
static track misses_of_climb(track t, track_point *out)
{
    double climb[VIEW_POINTS];
    track_climb(t, climb);
    for (size_t i = 0; i < t.count; i++)
        out[i] = (track_point){ .y = t.points[i].y - climb[i] };
    return (track){ out, t.count };
}

/* Draws the curve that misses the view's last points by this much, with its one-offs put back. */
static void draw(account *a, const evidence *e, track misses)
{
    const track_point *points = e->source->points + e->source->count - misses.count;
    double offset = track_height(misses, 0), band = 2 * track_scatter(misses, 0);
    for (size_t i = 0; i < misses.count; i++) {
        double value = points[i].y - misses.points[i].y + offset;
        a->result.curve[i] = (trend_point){ points[i].time_s, value, value - band, value + band };
    }
    a->result.curve_count = misses.count;
}

static void draw_leak(account *a, const evidence *e, growth g)
{
    track all = view_track(&e->view);
    shape line = { .power = 1, .to = 1 };
    line.fit.slope = g.rate * track_end(all)->x;
    track_point misses[VIEW_POINTS];
    draw(a, e,
         misses_of(track_from(all, g.onset), g.accelerating ? &e->shapes.growing : &line, misses));
}

/* Whether what came just before the onset was quiet, as opposed to a warm-up. */
static bool was_slower(track all, growth g)
{
    size_t first = g.onset / 2;
    return track_slope((track){ all.points + first, g.onset - first + 1 }) < g.rate / 2;
}

static void tell_steady_leak(account *a, const evidence *e, growth g)
{
    trend_result *r = &a->result;
    track all = view_track(e->source);
    const char *what = e->view.troughs ? "Its low points have" : "It has";
    pl_label how_fast = rate(a, r->rate_per_hour), how_long = span(a, a->last_s - r->onset_s);
    bool late = all.points[g.onset].x > 0.15 * e->view.length;
    if (g.accelerating) {
        r->shape = "accelerating";
        SAY(a, "%s risen ever faster, of late by %s.", what, how_fast.text);
    } else if (late && was_slower(all, g)) {
        r->shape = "late-onset";
        SAY(a, "%s risen %s since it turned upward at %s, with no sign of levelling off.", what,
            how_fast.text, span(a, r->onset_s).text);
    } else {
        r->shape = "linear";
        SAY(a, "%s risen a steady %s for %s%s, with no sign of levelling off.", what, how_fast.text,
            how_long.text, late ? " since warming up" : "");
    }
}

static void hold_to_declared_ceiling(account *a)
{
    trend_result *r = &a->result;
    double ceiling = a->input->declared_ceiling, peak = peak_of_last(a, RECENT_SHARE);
    if (ceiling <= 0 || peak > ceiling)
        return;
    r->verdict = PL_UNDECIDED;
    r->beneath_ceiling = true;
    r->wait_s = r->rate_per_hour > 0 ? (ceiling - peak) / r->rate_per_hour * PL_HOUR_S : NAN;
    r->onset_s = r->time_to_limit_s = NAN;
    SAY(a, "It is rising %s, but at %s it is still beneath its declared ceiling of %s.",
        rate(a, r->rate_per_hour).text, amount(a, peak).text, amount(a, ceiling).text);
}

static void tell_leak(account *a)
{
    const evidence *e = a->ruled->grounds;
    ruling_kind kind = a->ruled->kind;
    trend_result *r = &a->result;
    track all = view_track(e->source);
    growth g;
    if (kind == RULED_DOUBLING || kind == RULED_RISING_TEETH) {
        double gain = a->ruled->fine_rate, factor = kind == RULED_DOUBLING ? 2 : 1.25;
        g = (growth){ .rate = gain, .low = gain / factor, .high = gain * factor };
        quote(a, g, views_fine(a->seen), a->seen->fine_by_cycle);
    } else {
        g = kind == RULED_STEADY ? growth_of_steady_leak(e, a->seen->grain)
                                 : growth_of_staircase(e);
        /* What was given back once may be given back again. */
        g.low = fmax(0, g.low - e->steps.fallen / (e->share * e->view.length));
        quote(a, g, track_from(all, g.onset), e->view.by_cycle);
        draw_leak(a, e, g);
    }
    r->verdict = PL_LEAK;
    r->onset_s = g.onset ? all.points[g.onset].time_s : a->first_s;
    track before = { all.points, 1 + (was_slower(all, g) ? g.onset * 3 / 4 : g.onset) };
    r->warm_up_s = settled_point(before, 0.1)->time_s;
    if (a->input->limit > 0 && r->rate_per_hour > 0) {
        double headroom = fmax(0, a->input->limit - peak_of_last(a, RECENT_SHARE));
        r->time_to_limit_s = headroom / r->rate_per_hour * PL_HOUR_S;
    }
    if (kind == RULED_STEADY) {
        tell_steady_leak(a, e, g);
    } else if (kind == RULED_STAIRCASE) {
        r->shape = "staircase";
        SAY(a, "It has climbed in steps all through the run, %s on average, and kept them all.",
            rate(a, r->rate_per_hour).text);
    } else if (kind == RULED_RISING_TEETH) {
        r->shape = "linear";
        SAY(a, "Each of its swings runs higher than the one before, which comes to %s.",
            rate(a, r->rate_per_hour).text);
    } else {
        r->shape = "doubling";
        SAY(a, "It jumps ever higher after ever longer waits, like a container that gains %s.",
            rate(a, r->rate_per_hour).text);
    }
    hold_to_declared_ceiling(a);
}

/* Fits all but the start-up's leap, for the chart and to give the shape a name. */
static const char *draw_best_shape(account *a)
{
    const evidence *longest = &a->ruled->windows[0];
    track t = track_from(view_track(&longest->view), longest->view.count / 20);
    shape_contest shapes = shapes_compete(t, a->seen->grain);
    const shape *best = &shapes.settling;
    if (shapes.growing.fit.deviance < best->fit.deviance)
        best = &shapes.growing;
    bool flat = shapes.flat.fit.deviance < best->fit.deviance + 12;
    track_point points[2][VIEW_POINTS];
    track of_shape = misses_of(t, flat ? &shapes.flat : best, points[0]);
    track of_climb = misses_of_climb(t, points[1]);
    /* Readings without noise show up any shape that is only near the truth. */
    draw(a, longest,
         track_scatter(of_shape, 0) > 3 * track_scatter(of_climb, 0) ? of_climb : of_shape);
    if (flat)
        return longest->steps.count ? "step" : "flat";
    if (best == &shapes.growing)
        return "creeping";
    return best->to < 1 && best->to - best->from > 0.12 ? "filled" : "settled";
}

static void describe_course(account *a)
{
    const evidence *e = a->ruled->grounds;
    quote(a, growth_of_window(e), evidence_window(e), e->view.by_cycle);
    a->result.shape = draw_best_shape(a);
    double settled_s = settled_point(view_track(a->ruled->windows[0].source), 0.1)->time_s;
    a->result.warm_up_s = fmin(settled_s, (a->first_s + a->last_s) / 2);
}

static void tell_bounded(account *a)
{
    trend_result *r = &a->result;
    const ruling *ruled = a->ruled;
    const evidence *latest = &ruled->windows[ruled->count - 1];
    describe_course(a);
    quote(a, growth_of_window(latest), evidence_window(latest), latest->view.by_cycle);
    r->verdict = PL_BOUNDED;
    r->ceiling = peak_of_last(a, 0.5);
    double excused = a->input->exact ? 0 : a->input->min_growth / (a->last_s - a->first_s);
    r->hidden_per_hour = fmax(ruled->hidden_per_s, excused) * PL_HOUR_S;
    track all = view_track(ruled->windows[0].source);
    const track_point *settled = settled_point(all, 0.03);
    r->ceiling_at_s = settled == all.points ? a->first_s : settled->time_s;
    pl_label ceiling = amount(a, r->ceiling), hidden = rate(a, r->hidden_per_hour);
    if (a->seen->grain == 0) {
        SAY(a, "It stayed at %s throughout.", ceiling.text);
    } else if (ruled->kind == RULED_FADING) {
        SAY(a, "It rose ever more slowly towards %s, as a cache does; under %s of growth is left.",
            ceiling.text, hidden.text);
    } else if (ruled->kind == RULED_SLIGHT) {
        r->shape = "creeping";
        SAY(a, "It stays under %s, and crept up only %s, where %s is the least that counts.",
            ceiling.text, amount(a, ruled->grounds->rise).text, amount(a, ruled->worth).text);
    } else if (settled == all.points || settled->x > 0.9 * track_end(all)->x) {
        SAY(a, "It has no lasting rise and stays under %s; a leak faster than %s would have shown.",
            ceiling.text, hidden.text);
    } else {
        SAY(a, "It levelled off under %s after %s; a leak faster than %s would have shown.",
            ceiling.text, span(a, r->ceiling_at_s - a->first_s).text, hidden.text);
    }
}

static void tell_doubt(account *a)
{
    trend_result *r = &a->result;
    const evidence *e = a->ruled->grounds;
    describe_course(a);
    r->wait_s = (a->last_s - a->first_s) / 2;
    pl_label stretch = span(a, a->last_s - evidence_window(e).points[0].time_s);
    if (a->ruled->kind == RULED_TOO_NOISY) {
        r->shape = "noisy";
        r->wait_s *= 2;
        SAY(a, "It swings so much that a leak of %s could hide in it.",
            rate(a, a->ruled->hidden_per_s * PL_HOUR_S).text);
    } else if (a->ruled->kind == RULED_MAY_PAUSE) {
        r->shape = "paused";
        SAY(a, "It rose %s in the last %s, in spells; it has paused like this before and gone on.",
            amount(a, e->rise).text, stretch.text);
    } else if (a->ruled->kind == RULED_JUST_TURNED) {
        r->shape = "rising";
        SAY(a, "It began to rise just before the end, too late to tell whether it would stop.");
    } else if (a->ruled->kind == RULED_ONE_TOOTH) {
        r->shape = "rising";
        r->wait_s *= 2;
        SAY(a,
            "It rose steadily and has fallen only once; it takes a second fall to show a bound.");
    } else if (a->ruled->kind == RULED_STILL_SETTLING) {
        r->shape = "slowing";
        SAY(a, "It has not levelled off yet: it rose another %s in the last %s.",
            amount(a, e->rise).text, stretch.text);
    } else {
        r->shape = "rising";
        SAY(a, "It rose %s in the last %s, which could be a leak or something still filling.",
            amount(a, e->rise).text, stretch.text);
    }
}

/* The interval is the range of the rates from one reading to the next. */
static void quote_few_readings(account *a)
{
    const pl_reading *readings = a->input->readings, *last = &readings[a->input->count - 1];
    const pl_reading *warm = &readings[a->input->count > 3];
    if (last->time_s <= warm->time_s)
        return;
    trend_result *r = &a->result;
    r->rate_per_hour = (last->value - warm->value) / (last->time_s - warm->time_s) * PL_HOUR_S;
    r->rate_per_cycle = r->rate_per_hour / cycles_per_hour(a->input, warm->time_s);
    r->rate_low = r->rate_high = r->rate_per_hour;
    for (const pl_reading *at = warm; at < last; at++)
        if (at[1].time_s > at->time_s) {
            double between = (at[1].value - at->value) / (at[1].time_s - at->time_s) * PL_HOUR_S;
            r->rate_low = fmin(r->rate_low, between);
            r->rate_high = fmax(r->rate_high, between);
        }
}

static void tell_too_short(account *a)
{
    size_t count = a->input->count;
    if (count >= TREND_FEWEST_READINGS)
        SAY(a, "Its readings are too bunched together to show a trend.");
    else
        SAY(a, "A trend takes at least %d readings, and it has %zu.", TREND_FEWEST_READINGS, count);
    if (a->last_s > a->first_s) {
        a->result.wait_s =
            (a->last_s - a->first_s) * fmax(1, 2.0 * TREND_FEWEST_READINGS / count - 1);
        quote_few_readings(a);
    }
}

trend_result account_of(const trend_input *input, const views *seen, const ruling *ruled)
{
    account a = { .input = input, .seen = seen, .ruled = ruled, .result = trend_unknown() };
    if (input->count) {
        a.first_s = input->readings[0].time_s;
        a.last_s = input->readings[input->count - 1].time_s;
    }
    switch (ruled->kind) {
    case RULED_STEADY:
    case RULED_STAIRCASE:
    case RULED_DOUBLING:
    case RULED_RISING_TEETH:
        tell_leak(&a);
        break;
    case RULED_TOO_SHORT:
        tell_too_short(&a);
        break;
    case RULED_MAY_GROW:
    case RULED_MAY_PAUSE:
    case RULED_STILL_SETTLING:
    case RULED_JUST_TURNED:
    case RULED_ONE_TOOTH:
    case RULED_TOO_NOISY:
        tell_doubt(&a);
        break;
    case RULED_FADING:
    case RULED_SLIGHT:
    case RULED_LEVEL:
        tell_bounded(&a);
        break;
    }
    return a.result;
}
