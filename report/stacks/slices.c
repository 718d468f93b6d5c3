/* Steady growth in the later parts of a run, by two measures of a slice's gain: the rise of the
 * least that the stack held, and the blocks born in it that are still alive. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "report/stacks/steadiness.h"
#include "report/stats/sample.h"
#include "report/stats/thresholds.h"

static const double window_shares[] = { 1 - START_UP_SHARE, LATER_WINDOWS };

/* One of the two measures, over one window. */
typedef struct {
    double from, to;
    gains tested;          /* bytes or blocks */
    double bytes_per_unit; /* of those */
    double gained_before;  /* since start-up, in the same unit */
    bool by_survivors;
} sliced_window;

curve history_floor(const stack_history *h, curve_point out[GAINS_MOST])
{
    return curve_block_minima(h->bytes, GAINS_MOST, 0, out);
}

/* Follows the moments at which something grew, to tell a stop from one more pause. */
typedef struct {
    double latest, longest_pause;
} rises;

static void note_rise(rises *r, double from, double to)
{
    r->longest_pause = fmax(r->longest_pause, from - r->latest);
    r->latest = fmax(r->latest, to);
}

static bool has_stopped(rises r, double now)
{
    return now - r.latest > fmax(SURE_Z * r.longest_pause, SMALL_SHARE);
}

static rises new_highs(curve c)
{
    rises r = { .latest = c.points->x };
    double high = c.points->y;
    for (const curve_point *p = c.points + 1; p <= curve_end(c); p++)
        if (p->y > high) {
            high = p->y;
            note_rise(&r, p[-1].x, p->x);
        }
    return r;
}

/* An even number, fewer in a shorter window, and no more than the snapshots allow. */
static size_t count_slices(double share, double most)
{
    return (size_t)fmax(fmin(share * GAINS_MOST + 1, most), 0) / 2 * 2;
}

static bool slice_floor(const stack_history *h, double max_drawdown, sliced_window *w)
{
    curve stretch = curve_since(h->bytes, w->from);
    size_t slices = count_slices(1 - w->from, (double)stretch.count / 2 - 1);
    if (slices < FEWEST_SNAPSHOTS || has_stopped(new_highs(stretch), 1))
        return false;
    curve_point points[GAINS_MOST + 1];
    double tilt = fmax(curve_slope(stretch), 0), width = curve_span(stretch) / (slices + 1.0);
    curve floor = curve_block_minima(stretch, slices + 1, tilt, points);
    for (const curve_point *p = points; p < curve_end(floor); p++)
        w->tested.rates[w->tested.count++] =
            tilt + (p[1].y - p->y - tilt * (p[1].x - p->x)) / width;
    w->to = w->bytes_per_unit = 1;
    w->tested.quantum = history_quantum(h, h->bytes.count - stretch.count) / width;
    w->gained_before = points->y - curve_since(h->bytes, START_UP_SHARE).points->y;
    /* Else it may be one more tooth of a saw. */
    return w->tested.count >= FEWEST_SNAPSHOTS &&
           curve_end(floor)->y - points->y >= DWARFING_FACTOR * max_drawdown;
}

/* Returns the survivors' bytes. */
static double count_survivors(const stack_history *h, sliced_window *w, rises *births)
{
    double width = (w->to - w->from) / (double)w->tested.count, bytes = 0;
    for (const cohort *c = h->cohorts; c < h->cohorts + h->cohort_count; c++) {
        if (!c->blocks)
            continue;
        w->gained_before += c->blocks * cohort_share_within(c, START_UP_SHARE, w->from);
        double share = cohort_share_within(c, w->from, w->to);
        if (!share)
            continue;
        bytes += c->bytes * share;
        note_rise(births, c->from, c->to);
        for (size_t i = (size_t)fmax((c->from - w->from) / width, 0);
             i < w->tested.count && w->from + width * i <= c->to; i++)
            w->tested.rates[i] +=
                c->blocks * cohort_share_within(c, w->from + width * i, w->from + width * (i + 1)) /
                width;
    }
    w->tested.quantum = 1 / width;
    return bytes;
}

static bool slice_survivors(const stack_history *h, double max_drawdown, sliced_window *w)
{
    /* Young blocks may be in use, and the earlier census must have seen some of these grow old. */
    double intervals = (double)h->bytes.count - 1, old = h->earlier_census_at - OLD_SHARE;
    w->to = h->census_at - fmax(SMALL_SHARE, 1 / intervals);
    w->tested.count = count_slices(1 - w->from, (w->to - w->from) * intervals);
    if (!h->cohort_count || old < fmax(w->from + OLD_SHARE, 1 - MAJORITY) ||
        w->tested.count < FEWEST_SNAPSHOTS)
        return false;
    rises births = { .latest = w->from };
    double bytes = count_survivors(h, w, &births);
    if (bytes <= 0)
        return false;
    gains_summary sum = gains_summarise(&w->tested);
    w->by_survivors = true;
    w->bytes_per_unit = bytes / (sum.mean * (w->to - w->from));
    /* Large blocks that came early, as a cache's do, are no part of the present rate. */
    cohort late = history_born(h, (w->from + w->to) / 2, w->to);
    if (CLEAR_FACTOR * late.bytes < w->bytes_per_unit * late.blocks)
        w->bytes_per_unit = late.bytes / late.blocks;
    curve stretch = curve_since(h->bytes, w->from);
    curve_point lowest;
    curve_block_minima(stretch, 1, 0, &lowest);
    bool all_along = w->from < 2 * START_UP_SHARE && sum.early > sum.late / SURE_Z;
    bool stopped =
        has_stopped(births, w->to) || (!max_drawdown && has_stopped(new_highs(stretch), 1));
    /* Blocks that only took the place of others are no growth, though a census missed the deaths.
     */
    return !stopped && curve_end(stretch)->y - lowest.y + max_drawdown >= bytes / 2 &&
           (all_along || bytes >= DWARFING_FACTOR * max_drawdown) &&
           history_deaths(h, old) <= MOST_DEATHS * sum.mean * (h->census_at - h->earlier_census_at);
}

static bool starts_late(const sliced_window *w, double rate)
{
    return w->gained_before < rate * (w->from - START_UP_SHARE) / 2;
}

/* Student's t allows for a scatter that is only estimated. Blocks that arrive one by one and stay
 * scatter by a known amount, and a handful of them can look even by luck. */
static double p_of_lead(const sliced_window *w, const gains_summary *sum, double lead)
{
    double known = sqrt(fmax(sum->mean, sum->late) * w->tested.quantum);
    size_t dof = w->tested.count - 2;
    if (sum->mean * (double)w->tested.count < MANY_BLOCKS * w->tested.quantum)
        return student_tail(lead / fmax(known, sum->scatter), dof);
    double p = student_tail(lead / sum->scatter, dof);
    if (w->by_survivors && sum->scatter < CLEAR_FACTOR * known)
        p = fmin(p, student_tail(lead / fmax(known, sum->scatter), SIZE_MAX));
    return p;
}

/* The chance that growth which fades like the logarithm of time would keep this much of its pace,
 * or 1 if it is plainly slowing. */
static double p_of_fading(const sliced_window *w)
{
    gains_summary sum = gains_summarise(&w->tested);
    /* Growth that starts late fades from its own start. */
    double from = starts_late(w, sum.mean) ? START_UP_SHARE : w->from / w->to;
    double middle = (from + 1) / 2, at_middle = pow(middle, LEAST_LEAK_POWER);
    double least_pace = (1 - at_middle) / (at_middle - pow(from, LEAST_LEAK_POWER));
    double fading_pace = log(1 / middle) / log(middle / from);
    if (sum.late <= 0 || sum.late < least_pace * sum.early)
        return 1;
    double lead = sum.late - fading_pace * fmax(sum.early, 0);
    double spread = sqrt((1 + fading_pace * fading_pace) * 2 / (double)w->tested.count);
    return p_of_lead(w, &sum, lead / spread);
}

static bool halves_agree(const sliced_window *w)
{
    gains_summary sum = gains_summarise(&w->tested);
    size_t half = w->tested.count / 2;
    double late_scatter = sqrt(sample_squares(w->tested.rates + half, half) / (half - 1.0));
    double error = fmax(late_scatter, w->tested.quantum / 2) * sqrt(2.0 / half);
    return sum.early > 0 &&
           fabs(sum.late - sum.early) <= fmax(SURE_Z * error, SMALL_SHARE * sum.late);
}

/* Takes off the slices before a late start, and the one in which it lies. */
static void trim_to_onset(sliced_window *w)
{
    double late = gains_summarise(&w->tested).late;
    double width = (w->to - w->from) / (double)w->tested.count;
    size_t idle = 0;
    while (idle + 1 + FEWEST_VISITS < w->tested.count && w->tested.rates[idle] < late / 2)
        idle++;
    if (!starts_late(w, late) || w->gained_before > late * width)
        return;
    for (size_t i = 0; i <= idle; i++)
        w->gained_before += w->tested.rates[i] * width;
    w->from += width * (double)(idle + 1);
    w->tested.count -= idle + 1;
    memmove(w->tested.rates, w->tested.rates + idle + 1, w->tested.count * sizeof(double));
}

/* From the longest window in which the pace is even. */
static void measure_rate(sliced_window *windows, size_t count, steadiness *s)
{
    sliced_window *w = windows;
    while (w < windows + count - 1 && !halves_agree(w))
        w++;
    trim_to_onset(w);
    double rate = gains_summarise(&w->tested).mean;
    s->by_survivors = w->by_survivors;
    s->rate = rate * w->bytes_per_unit;
    s->rate_margin = gains_margin(&w->tested) * w->bytes_per_unit;
    s->rate_from = w->from;
    s->onset = starts_late(w, rate) ? w->from - fmax(w->gained_before, 0) / rate : 0;
}

typedef bool slicer(const stack_history *h, double max_drawdown, sliced_window *w);

static steadiness test_windows(const stack_history *h, double max_drawdown, slicer *slice)
{
    enum { WINDOWS = PL_COUNT(window_shares) - 1 }; /* the shortest holds too few snapshots */
    sliced_window windows[WINDOWS];
    size_t count = 0;
    steadiness s = { .p_value = 1 };
    for (size_t i = 0; i < WINDOWS; i++) {
        windows[count] = (sliced_window){ .from = 1 - window_shares[i] };
        /* The longest window gets half of the allowance, and the others share the rest. */
        if (slice(h, max_drawdown, &windows[count]))
            s.p_value =
                fmin(s.p_value, (i ? 2 * (WINDOWS - 1) : 2) * p_of_fading(&windows[count++]));
    }
    if (s.p_value <= SUSPECT_P)
        measure_rate(windows, count, &s);
    return s.rate > 0 ? s : (steadiness){ .p_value = 1 };
}

steadiness steadiness_of_slices(const stack_history *h)
{
    curve_point points[GAINS_MOST];
    double max_drawdown = curve_drawdown(history_floor(h, points)).depth;
    steadiness by_age = test_windows(h, max_drawdown, slice_survivors);
    steadiness by_floor = test_windows(h, max_drawdown, slice_floor);
    steadiness best = by_age.rate > 0 ? by_age : by_floor;
    best.p_value = fmin(by_age.p_value, by_floor.p_value);
    return best;
}
