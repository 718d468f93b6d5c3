/* From Prometheus's evaluations to the readings of each process, between its restarts. */
#include "probes/import/prometheus/metrics.h"

#define LOOKBACK_S 300 /* Prometheus repeats a series' latest sample for this long */
#define LEAST_CHANGES 20

/* A restart falls most of the way back to where the process began, or by a third, */
#define FALL_OF_GROWTH 0.7
#define FALL_OF_LEVEL (1 / 3.0)
/* and by far more than the series moves in an ordinary step. */
#define FALL_IN_STEPS 10
/* With no gap beside it, it must also be deep and rare, or it is a cache being emptied. */
#define GAPLESS_FALL_OF_LEVEL 0.25
#define GAPLESS_UPTIME_S (2 * PL_HOUR_S)
/* Or it must give back nearly all, as a process that is killed for memory does. */
#define COLD_START_OF_LEVEL 0.25
#define START_UP_S 900

typedef struct {
    double step_s;      /* the shortest */
    double mean_change; /* between neighbours */
    size_t stride;      /* points to each scrape */
} sampling;

/* A step finer than the scrapes shows as values that never change sooner than after so many. */
static sampling sampling_of(const pl_readings *points)
{
    const pl_reading *p = points->items;
    sampling r = { INFINITY, 0, SIZE_MAX };
    size_t changes = 0, latest = 0;
    for (size_t i = 1; i < points->count; i++) {
        r.step_s = fmin(r.step_s, p[i].time_s - p[i - 1].time_s);
        if (p[i].value == p[i - 1].value)
            continue;
        r.mean_change += fabs(p[i].value - p[i - 1].value) / (double)points->count;
        if (changes++ && i - latest < r.stride)
            r.stride = i - latest;
        latest = i;
    }
    if (changes < LEAST_CHANGES || (double)r.stride * r.step_s > LOOKBACK_S)
        r.stride = 1;
    return r;
}

static bool has_gap_before(const pl_reading *p, const sampling *r)
{
    return p->time_s - p[-1].time_s > 1.5 * r->step_s;
}

static bool falls_as_at_restart(const pl_reading *p, const pl_reading *end, double lowest,
                                const sampling *r)
{
    double before = p[-1].value, fall = before - p->value;
    const pl_reading *later = end - p > 3 * (ptrdiff_t)r->stride ? p + 3 * r->stride : end - 1;
    return fall > FALL_IN_STEPS * r->mean_change * (double)r->stride &&
           (fall >= FALL_OF_GROWTH * (before - lowest) || fall >= FALL_OF_LEVEL * before) &&
           (has_gap_before(p, r) ||
            (fall >= GAPLESS_FALL_OF_LEVEL * before && later->value < before - fall / 4));
}

/* Whether the series also jumps at other times than as a process starts, as when levels load. */
static bool jumps_between_restarts(const pl_readings *points, const bool *restarts, double jump)
{
    const pl_reading *p = points->items;
    double began_s = p->time_s;
    for (size_t i = 1; i < points->count; i++) {
        began_s = restarts[i] ? p[i].time_s : began_s;
        if (p[i].time_s > began_s + START_UP_S && fabs(p[i].value - p[i - 1].value) > jump)
            return true;
    }
    return false;
}

/* Keeps the marked falls of one kind only if together they stand out from the other changes. */
static size_t confirm_falls(const pl_readings *points, const sampling *r, bool beside_gaps,
                            double most, bool *restarts)
{
    const pl_reading *p = points->items;
    size_t count = 0;
    double least_fall = INFINITY;
    bool all_cold = most > 0;
    for (size_t i = 1; i < points->count; i++)
        if (restarts[i] && has_gap_before(p + i, r) == beside_gaps) {
            count++;
            least_fall = fmin(least_fall, p[i - 1].value - p[i].value);
            all_cold &= p[i].value <= COLD_START_OF_LEVEL * p[i - 1].value;
        }
    if (all_cold)
        most *= GAPLESS_UPTIME_S / (2 * START_UP_S);
    if ((double)count <= most && !jumps_between_restarts(points, restarts, least_fall / 3))
        return count;
    for (size_t i = 1; i < points->count; i++)
        restarts[i] &= has_gap_before(p + i, r) != beside_gaps;
    return 0;
}

static size_t mark_falls(const pl_readings *points, const sampling *r, bool collected,
                         bool *restarts)
{
    const pl_reading *p = points->items, *end = p + points->count;
    double lowest = p->value;
    for (size_t i = 1; i < points->count; i++) {
        restarts[i] = falls_as_at_restart(p + i, end, lowest, r);
        lowest = restarts[i] ? p[i].value : fmin(lowest, p[i].value);
    }
    double most_gapless = collected ? 0 : (end[-1].time_s - p->time_s) / GAPLESS_UPTIME_S;
    size_t gapless = confirm_falls(points, r, false, most_gapless, restarts);
    return gapless + confirm_falls(points, r, true, INFINITY, restarts);
}

static void mark_starts(const pl_readings *points, const pl_readings *start_times, bool *restarts)
{
    const pl_reading *start = start_times->items;
    size_t next = 0;
    for (size_t i = 1; i < start_times->count; i++) {
        /* A start time that is worked out from the uptime wavers a little. */
        if (fabs(start[i].value - start[i - 1].value) < 2)
            continue;
        while (next < points->count && points->items[next].time_s < start[i].time_s)
            next++;
        if (next < points->count)
            restarts[next] = true;
    }
}

/* Before a gap, the repeats of the last sample are not readings. */
static void drop_stale_tail(pl_readings *readings)
{
    size_t first = readings->count - 1;
    while (first && readings->items[first - 1].value == PL_LAST(*readings).value &&
           PL_LAST(*readings).time_s - readings->items[first - 1].time_s <= LOOKBACK_S)
        first--;
    if (first && readings->items[first - 1].value != PL_LAST(*readings).value)
        readings->count = first + 1;
}

size_t restarts_split(raw_series *to, const pl_readings *points, const pl_readings *start_times,
                      bool collected)
{
    sampling r = sampling_of(points);
    PL_AUTO bool *restarts = pl_alloc(points->count, sizeof *restarts);
    size_t falls = start_times ? 0 : mark_falls(points, &r, collected, restarts);
    if (start_times)
        mark_starts(points, start_times, restarts);
    for (size_t i = 0; i < points->count; i++) {
        const pl_reading *p = &points->items[i];
        if (i && has_gap_before(p, &r))
            drop_stale_tail(&to->readings);
        if (restarts[i])
            readings_add(&to->readings, p->time_s, READING_RESTART);
        if (i % r.stride == 0)
            readings_add(&to->readings, p->time_s, p->value);
    }
    return falls;
}
