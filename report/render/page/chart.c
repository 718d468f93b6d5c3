#include "report/render/page/chart.h"

#include <math.h>
#include <time.h>

#include "report/render/document/sparkline.h"
#include "store/base/os/system.h"

enum { SLICES = 240, LAYER_COLOURS = 6, FEW_READINGS = 30, MANY_TURNS = 300 };

#define PROJECTED_SHARE 0.2 /* of the run's length, unless the limit comes soon after */
#define LONGEST_PROJECTION 0.6

typedef struct {
    double low, high;
} extent;

/* The upper edge of each layer at the same moments. */
typedef struct {
    pl_readings *edges;
    size_t count;
} stack_edges;

static void widen(extent *e, double value)
{
    if (isfinite(value))
        *e = (extent){ fmin(e->low, value), fmax(e->high, value) };
}

static extent time_extent(const chart *c)
{
    extent e = { INFINITY, -INFINITY };
    for (size_t i = 0; i < PL_MAX(c->layer_count, 1); i++) {
        const pl_readings *readings = c->layers ? c->layers[i].readings : c->readings;
        if (readings->count) {
            widen(&e, readings->items[0].time_s);
            widen(&e, PL_LAST(*readings).time_s);
        }
    }
    if (c->earlier)
        widen(&e, PL_LAST(*c->earlier).time_s);
    return e;
}

static stack_edges stack_layers(const chart *c, extent time)
{
    stack_edges stack = { pl_alloc(c->layer_count, sizeof *stack.edges), c->layer_count };
    double totals[SLICES] = { 0 };
    bool seen[SLICES] = { 0 };
    for (size_t layer = 0; layer < stack.count; layer++) {
        slice slices[SLICES];
        slices_of(c->layers[layer].readings, time.low, time.high, slices, SLICES);
        double held = 0;
        for (size_t i = 0; i < SLICES; i++) {
            seen[i] |= !layer && isfinite(slices[i].mean);
            held = isfinite(slices[i].mean) ? fmax(slices[i].mean, 0) : held;
            totals[i] += held;
            double time_s = time.low + (time.high - time.low) * i / (SLICES - 1);
            if (seen[i])
                PL_PUSH(stack.edges[layer], (pl_reading){ .time_s = time_s, .value = totals[i] });
        }
    }
    return stack;
}

static double projected_value(const trend_result *trend, double time_s)
{
    const trend_point *last = &trend->curve[trend->curve_count - 1];
    return last->value + trend->rate_per_hour * (time_s - last->time_s) / PL_HOUR_S;
}

static double end_of_projection(const chart *c, extent time)
{
    const trend_result *trend = c->trend;
    if (c->size || !trend || trend->verdict != PL_LEAK || !trend->curve_count ||
        !(trend->rate_per_hour > 0))
        return NAN;
    double span_s = time.high - time.low;
    double to_limit_s =
        PL_HOUR_S * (c->limit - projected_value(trend, time.high)) / trend->rate_per_hour;
    bool soon = c->limit_name && to_limit_s > 0 && to_limit_s < LONGEST_PROJECTION * span_s;
    return time.high + fmax(PROJECTED_SHARE * span_s, soon ? 1.1 * to_limit_s : 0);
}

static axis value_axis(const chart *c, const stack_edges *stack, double projected_s)
{
    extent e = { INFINITY, -INFINITY };
    const pl_readings *top = stack->count ? &stack->edges[stack->count - 1] : c->readings;
    PL_EACH (reading, *top)
        widen(&e, reading->value);
    for (size_t i = 0; c->earlier && i < c->earlier->count; i++)
        widen(&e, c->earlier->items[i].value);
    for (size_t i = 0; c->trend && i < c->trend->curve_count; i++)
        widen(&e, c->trend->curve[i].value);
    if (c->trend && isfinite(projected_s))
        widen(&e, projected_value(c->trend, projected_s));
    /* A far limit would flatten the readings, and a far zero would too. */
    if (c->limit_name && c->limit < e.high + 0.6 * (e.high - e.low))
        widen(&e, c->limit);
    if (stack->count || (e.low > 0 && e.low < 0.4 * e.high))
        widen(&e, 0);
    double least = c->kind == AXIS_COUNT || c->kind == AXIS_BYTES ? 1 : 1e-6;
    double margin = fmax(0.06 * (e.high - e.low), fmax(0.002 * fabs(e.high), least));
    double low = e.low >= 0 ? fmax(0, e.low - margin) : e.low - margin;
    return axis_over(c->kind, low, e.high + margin, c->size ? 4 : 6);
}

static double position(const axis *a, double value)
{
    double share = (value - a->low) / (a->high - a->low);
    return round(CHART_SIDE * fmin(fmax(share, -10), 10));
}

double chart_x(const chart_frame *frame, double time_s)
{
    return position(&frame->time, time_s);
}

double chart_y(const chart_frame *frame, double value)
{
    return CHART_SIDE - position(&frame->value, value);
}

static void add_point(document *d, const chart_frame *frame, double time_s, double value)
{
    pl_buffer_printf(&d->out, "%ld %ld ", (long)chart_x(frame, time_s),
                     (long)chart_y(frame, value));
}

static bool is_dense(const pl_readings *readings)
{
    size_t turns = 0;
    for (size_t i = 2; i < readings->count; i++) {
        const pl_reading *r = &readings->items[i];
        turns += (r[0].value - r[-1].value) * (r[-1].value - r[-2].value) < 0;
    }
    return turns > MANY_TURNS;
}

/* The line breaks where readings are missing. */
static void add_readings(document *d, const chart_frame *frame, const pl_readings *readings,
                         const char *kind)
{
    double span_s = PL_LAST(*readings).time_s - readings->items[0].time_s;
    double gap_s = fmax(0.02 * span_s, 10 * span_s / readings->count);
    document_markup(d, "<path class=\"%s%s\" d=\"", kind, is_dense(readings) ? " dense" : "");
    PL_EACH (r, *readings) {
        if (r == readings->items || r->time_s - r[-1].time_s > gap_s) {
            pl_buffer_add_text(&d->out, "M");
            add_point(d, frame, r->time_s, r->value);
        }
        add_point(d, frame, r->time_s, r->value);
    }
    document_markup(d, "\"/>\n");
    if (readings->count > FEW_READINGS)
        return;
    document_markup(d, "<path class=\"%s dots\" d=\"", kind);
    PL_EACH (r, *readings) {
        pl_buffer_add_text(&d->out, "M");
        add_point(d, frame, r->time_s, r->value);
        pl_buffer_add_text(&d->out, "h1");
    }
    document_markup(d, "\"/>\n");
}

/* A small chart has no room for more than the trough and the peak of each slice. */
static void add_thinned_readings(document *d, const chart_frame *frame, const pl_readings *readings)
{
    slice slices[SLICES];
    PL_AUTO pl_readings thinned = { 0 };
    double from_s = readings->items[0].time_s;
    slices_of(readings, from_s, frame->last_s, slices, SLICES);
    for (size_t i = 0; i < SLICES; i++) {
        double time_s = from_s + (frame->last_s - from_s) * i / (SLICES - 1);
        if (isnan(slices[i].mean))
            continue;
        PL_PUSH(thinned, (pl_reading){ .time_s = time_s, .value = slices[i].low });
        PL_PUSH(thinned, (pl_reading){ .time_s = time_s, .value = slices[i].high });
    }
    add_readings(d, frame, &thinned, "readings");
}

static void add_layers(document *d, const chart *c, const chart_frame *frame,
                       const stack_edges *stack)
{
    for (size_t i = stack->count; i-- > 0;) {
        document_markup(d, "<path class=\"layer\" fill=\"var(--layer%zu)\" data-name=\"%s\" d=\"M",
                        i % LAYER_COLOURS, c->layers[i].name);
        PL_EACH (r, stack->edges[i])
            add_point(d, frame, r->time_s, r->value);
        document_markup(d, "V%dH%.0fz\"/>\n", CHART_SIDE,
                        chart_x(frame, stack->edges[i].items->time_s));
    }
}

static void add_trend(document *d, const chart_frame *frame, const trend_result *trend)
{
    const trend_point *fit = trend->curve, *last = fit + trend->curve_count - 1;
    document_markup(d, "<path class=\"interval\" d=\"M");
    for (const trend_point *p = fit; p <= last; p++)
        add_point(d, frame, p->time_s, fmax(p->high, p->value));
    for (size_t i = trend->curve_count; i-- > 0;)
        add_point(d, frame, fit[i].time_s, fmin(fit[i].low, fit[i].value));
    document_markup(d, "z\"/>\n<path class=\"fit\" d=\"M");
    for (const trend_point *p = fit; p <= last; p++)
        add_point(d, frame, p->time_s, p->value);
    if (isfinite(frame->projected_s)) {
        document_markup(d, "\"/>\n<path class=\"projection\" d=\"M");
        add_point(d, frame, last->time_s, last->value);
        add_point(d, frame, frame->projected_s, projected_value(trend, frame->projected_s));
    }
    document_markup(d, "\"/>\n");
}

static void add_ticks(document *d, const chart_frame *frame, const axis *a, double origin)
{
    enum { MOST_TICKS = 12 };
    double first = ceil(a->low / a->step - 1e-9);
    for (int i = 0; i < MOST_TICKS && (first + i) * a->step <= a->high; i++) {
        double value = (first + i) * a->step, share = 100 * position(a, value) / CHART_SIDE;
        if (a == &frame->value)
            document_markup(d, "<i class=\"tick-y\" style=\"top:%.2f%%\">", 100 - share);
        else
            document_markup(d, "<i class=\"tick-x%s\" style=\"left:%.2f%%\">",
                            i % 2 ? " minor" : "", share);
        document_markup(d, "<b>%s</b></i>", axis_label(a, value + origin).text);
    }
}

static void add_key(document *d, const char *kind, const char *tone_name, const char *text)
{
    document_markup(d, "<span><i class=\"key %s %s\"></i>%s</span>", kind, tone_name, text);
}

static void add_legend(document *d, const chart *c, const chart_frame *frame)
{
    document_markup(d, "<figcaption>");
    if (c->earlier)
        add_key(d, "earlier", "", c->earlier_label);
    add_key(d, "readings", "", c->label ? c->label : "readings");
    if (c->trend && c->trend->curve_count) {
        add_key(d, "fit", tone_class(c->tone), "fitted curve");
        add_key(d, "interval", tone_class(c->tone), "its interval");
    }
    if (isfinite(frame->projected_s))
        add_key(d, "projection", tone_class(c->tone), "projection");
    document_markup(d, "</figcaption>");
}

/* The run's start by the clock on the wall where the report was made, as if that were UTC. */
static double wall_clock_start(const pl_run *run)
{
    if (!run->started_at || fabs(run->started_at) > 1e11)
        return 0;
    return run->started_at + (double)os_utc_offset_s((int64_t)run->started_at);
}

static void open_figure(document *d, const chart *c, const chart_frame *frame)
{
    document_markup(d,
                    "<figure class=\"chart %s %s%s\" data-kind=\"%s\" data-clock=\"%.3f\""
                    " data-frame=\"%.15g %.15g %.15g %.15g\" data-step=\"%s\"><div "
                    "class=\"plot\"><div class=\"ticks\">",
                    c->size ? c->size : "large", tone_class(c->tone), c->apart ? " apart" : "",
                    axis_kind_name(c->kind), wall_clock_start(c->run), frame->time.low,
                    frame->time.high, frame->value.low, frame->value.high,
                    c->run->step_name ? c->run->step_name : "");
    add_ticks(d, frame, &frame->value, 0);
    add_ticks(d, frame, &frame->time, c->run->step_name ? 1 : 0);
    document_markup(d,
                    "</div>\n<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\" role=\"img\""
                    " aria-label=\"Chart of %s\">\n",
                    CHART_SIDE, CHART_SIDE, c->name);
}

void chart_add(document *d, const chart *c)
{
    extent time = time_extent(c);
    if (!(time.high > time.low)) {
        document_line(d, TONE_QUIET, "There are too few readings for a chart.");
        return;
    }
    stack_edges stack = stack_layers(c, time);
    chart_frame frame = { .last_s = time.high, .projected_s = end_of_projection(c, time) };
    double end_s = fmax(time.high, frame.projected_s) + 0.005 * (time.high - time.low);
    double start_s = time.low > 0 && time.low < 0.2 * time.high ? 0 : time.low;
    frame.time = axis_over(c->run->step_name ? AXIS_COUNT : AXIS_SECONDS, start_s, end_s, 8);
    frame.value = value_axis(c, &stack, frame.projected_s);

    open_figure(d, c, &frame);
    /* A fit that is close would hide the readings, and readings that are dense would hide it. */
    bool fitted = c->trend && c->trend->curve_count, on_top = fitted && is_dense(c->readings);
    if (fitted && !on_top)
        add_trend(d, &frame, c->trend);
    if (c->earlier)
        add_readings(d, &frame, c->earlier, "earlier");
    if (stack.count)
        add_layers(d, c, &frame, &stack);
    else if (c->size && c->readings->count > 2 * SLICES)
        add_thinned_readings(d, &frame, c->readings);
    else
        add_readings(d, &frame, c->readings, "readings");
    if (on_top)
        add_trend(d, &frame, c->trend);
    document_markup(d, "</svg>");
    chart_add_notes(d, c, &frame);
    document_markup(d, "</div>");
    if (!c->size)
        add_legend(d, c, &frame);
    document_markup(d, "</figure>\n");
    for (size_t i = 0; i < stack.count; i++)
        PL_CLEAR(stack.edges[i]);
    free(stack.edges);
}
