#include "report/trend/trend.h"

#include <math.h>
#include <stdio.h>

#include "report/trend/evidence.h"
#include "report/trend/swing.h"

static const double window_shares[] = { 0.9, 0.7, 0.52, 0.35, 0.24 };

#define SAY(result, ...) snprintf((result)->reason, sizeof(result)->reason, __VA_ARGS__)

typedef struct {
    const trend_input *input;
    views views;
    view calm;
    evidence windows[PL_COUNT(window_shares) + 2];
    size_t window_count, count;
    double worth, first_s, last_s;
} inquiry;

trend_result trend_unknown(void)
{
    return (trend_result){ .shape = "unknown",
                           .rate_per_hour = NAN,
                           .rate_low = NAN,
                           .rate_high = NAN,
                           .rate_per_cycle = NAN,
                           .onset_s = NAN,
                           .time_to_limit_s = NAN,
                           .warm_up_s = NAN,
                           .ceiling = NAN,
                           .ceiling_at_s = NAN,
                           .hidden_per_hour = NAN,
                           .wait_s = NAN };
}

pl_label trend_span(double span_s, const char *step_name)
{
    pl_label label = pl_duration(span_s);
    if (step_name)
        snprintf(label.text, sizeof label.text, "%.0f %.20s%s", span_s, step_name,
                 round(span_s) == 1 ? "" : "s");
    return label;
}

pl_label trend_rate(double per_hour, pl_unit unit, const char *step_name)
{
    pl_label label;
    snprintf(label.text, sizeof label.text, "%.22s/%.16s",
             pl_amount(step_name ? per_hour / PL_HOUR_S : per_hour, unit).text,
             step_name ? step_name : "h");
    return label;
}

static double x_per_hour(track t)
{
    double hours = (track_end(t)->time_s - t.points[0].time_s) / PL_HOUR_S;
    return hours > 0 ? (track_end(t)->x - t.points[0].x) / hours : 0;
}

static double cycles_per_hour(const trend_input *input, double from_s)
{
    const pl_reading *first = NULL, *last = NULL;
    for (const pl_reading *r = input->readings; r < input->readings + input->count; r++)
        if (r->cycle != PL_NO_CYCLE && r->time_s >= from_s) {
            first = first ? first : r;
            last = r;
        }
    if (!first || last->cycle <= first->cycle || last->time_s <= first->time_s)
        return NAN;
    return (last->cycle - first->cycle) * PL_HOUR_S / (last->time_s - first->time_s);
}

static double peak_since(const trend_input *input, double from_s)
{
    double peak = -INFINITY;
    for (size_t i = input->count; i-- > 0 && input->readings[i].time_s >= from_s;)
        if (input->readings[i].value > peak)
            peak = input->readings[i].value;
    return peak;
}

static void quote(const inquiry *in, track t, bool by_cycle, double slope, double low, double high,
                  trend_result *r)
{
    double pace = x_per_hour(t);
    r->rate_per_hour = slope * pace;
    r->rate_low = low * pace;
    r->rate_high = high * pace;
    r->rate_per_cycle =
        by_cycle ? slope : r->rate_per_hour / cycles_per_hour(in->input, t.points[0].time_s);
}

static void leak(const inquiry *in, const evidence *e, const char *name, double slack,
                 trend_result *r)
{
    const evidence *end = in->windows + in->window_count;
    for (const evidence *later = e + 1; later < end; later++)
        if (fabs(later->line.slope - e->line.slope) > 3 * later->line.error && slack < 0.05)
            later = ++e;
    double slope = e->line.slope, margin = 2.2 * e->line.error + slack * fabs(slope);
    quote(in, e->window, e->view->by_cycle, slope, fmax(0, slope - margin), slope + margin, r);
    r->verdict = PL_LEAK;
    r->shape = name;
    r->warm_up_s = r->onset_s = e->window.points[0].time_s;
}

static bool find_leak(const inquiry *in, trend_result *r)
{
    double bar = 12 + 2 * log(1 + in->input->rivals);
    for (size_t i = 0; i < in->count; i++) {
        const evidence *e = &in->windows[i];
        bool wide = e->share > 0.5, coarse = i >= in->window_count;
        if (e->rise >= in->worth && (wide || e->rise > 1.5 * e->earlier_give_back) &&
            e->over_settling >= (wide && !coarse ? 1 : 3) && e->over_flat >= bar && e->rises >= 3.5)
            return leak(in, e, "linear", coarse ? 0.1 : 0.03, r), true;
    }
    const evidence *e = &in->windows[0];
    const double *q = e->quarters;
    if (e->rise >= fmax(in->worth, 8 * e->give_back) && e->rises >= 4 && e->over_settling > -8 &&
        fmin(fmin(q[0], q[1]), fmin(q[2], q[3])) > 0.04 && q[2] + q[3] > 0.3)
        return leak(in, e, "staircase", 1 / sqrt(e->rises), r), true;
    track fine = { (track_point *)in->views.fine_points, in->views.fine_count };
    double slope = evidence_of_doubling(fine, in->worth);
    if (slope > 0) {
        leak(in, e, "doubling", 1, r);
        quote(in, fine, false, slope, slope / 2, slope * 2, r);
    }
    return slope > 0;
}

static const char *doubt(const inquiry *in)
{
    for (const evidence *e = in->windows; e < in->windows + in->count; e++)
        if (e->rise >= in->worth && e->over_flat >= 7 && e->rises >= 2.5 && e->over_settling > -6)
            return "It may be growing, but a curve that levels off fits about as well.";
    const evidence *e = &in->windows[in->window_count - 1];
    if (e->rise >= in->worth && e->over_flat >= 8 && e->rises >= 2 &&
        e->rise > 0.03 * in->windows[0].rise)
        return "It is still rising, ever more slowly.";
    return NULL;
}

trend_result trend_judge(const trend_input *input)
{
    trend_result r = trend_unknown();
    inquiry in = { .input = input };
    views_take(input, &in.views);
    const view *raw = &in.views.quietest;
    in.calm = *raw;
    if (raw->count && swing_remove(view_track(&in.calm)) &&
        track_give_back(view_track(raw)) > 2 * track_give_back(view_track(&in.calm)))
        raw = &in.calm;
    for (size_t i = 0; i < PL_COUNT(window_shares); i++)
        in.count += evidence_weigh(&in.calm, raw, window_shares[i], &in.windows[in.count]);
    in.window_count = in.count;
    if (!in.count) {
        SAY(&r, "%zu readings are too few to show a trend.", input->count);
        return r;
    }
    for (size_t i = 0; i < 2; i++)
        in.count +=
            evidence_weigh(&in.views.coarse[i], &in.views.coarse[i], 0.85, &in.windows[in.count]);
    in.worth = fmax(fmax(input->exact ? 0 : input->min_growth, 4 * raw->grain), 1e-100);
    in.first_s = input->readings[0].time_s;
    in.last_s = input->readings[input->count - 1].time_s;
    double elapsed_s = in.last_s - in.first_s, peak = peak_since(input, in.last_s - elapsed_s / 2);
    if (find_leak(&in, &r)) {
        if (input->limit > 0 && r.rate_per_hour > 0)
            r.time_to_limit_s = fmax(0, input->limit - peak) / r.rate_per_hour * PL_HOUR_S;
        SAY(&r, "It grew %s and shows no sign of levelling off.",
            trend_rate(r.rate_per_hour, input->unit, input->step_name).text);
        if (peak < input->declared_ceiling)
            r.verdict = PL_UNDECIDED;
        return r;
    }
    const evidence *e = &in.windows[in.window_count / 2];
    double margin = 2.2 * e->line.error;
    quote(&in, e->window, raw->by_cycle, e->line.slope, e->line.slope - margin,
          e->line.slope + margin, &r);
    r.warm_up_s = in.first_s + elapsed_s / 5;
    const char *why = doubt(&in);
    if (why) {
        SAY(&r, "%s", why);
        r.wait_s = elapsed_s / 2;
        return r;
    }
    r.verdict = PL_BOUNDED;
    r.shape = "flat";
    r.ceiling = peak;
    r.ceiling_at_s = r.warm_up_s;
    r.hidden_per_hour = fmax(0, r.rate_high);
    SAY(&r, "It stays under %s.", pl_amount(peak, input->unit).text);
    return r;
}
