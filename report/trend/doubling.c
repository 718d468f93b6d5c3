#include "report/trend/doubling.h"

#include <math.h>

#include "report/stats/thresholds.h"

typedef struct {
    size_t at;
    double x, size;
} jump;

/* A block's mean can straddle a jump, so each is measured over two steps of the fit. */
static jump largest_jump(curve c, const double *fit, size_t first, size_t end)
{
    size_t at = first;
    for (size_t i = first; i < end; i++)
        if (fit[i] - fit[i - 2] > fit[at] - fit[at - 2])
            at = i;
    double size = fit[at + 1 < c.count ? at + 1 : at] - fit[at - 2];
    if (fit[at - 1] - fit[at - 2] > fit[at] - fit[at - 1])
        at--;
    return (jump){ at, c.points[at].x, size };
}

typedef struct {
    jump jumps[DOUBLINGS]; /* latest first */
    size_t count;
    double risen;
} jump_run;

/* The latest jumps, for as long as each is smaller than the next by a container's factor and they
 * make up most of the rise. Each is sought no earlier than that factor allows, which leaves
 * start-up out. */
static jump_run find_jumps(curve c, size_t most_factor)
{
    double fit[CURVE_MOST_FITTED];
    curve_isotonic(c, fit);
    jump_run run = { 0 };
    for (size_t end = c.count; run.count < DOUBLINGS && end / most_factor >= 2;) {
        size_t first = end / most_factor;
        jump j = largest_jump(c, fit, first, end);
        /* The first block replaces none, so its jump is as large as its doubling's. */
        if (run.count == 1 && fit[PL_MAX(j.at, 2) - 2] == 0 &&
            LEAST_DOUBLING_FACTOR * j.size > run.jumps->size)
            j.size /= 2;
        double factor = run.count ? run.jumps[run.count - 1].size / j.size : 2;
        if (!(factor > LEAST_DOUBLING_FACTOR && factor < most_factor) ||
            run.risen + j.size < MAJORITY * (fit[c.count - 1] - fit[j.at - 1]) * (run.count > 0) ||
            j.size <= curve_drawdown(curve_from(c, first)).depth / 2)
            break;
        run.jumps[run.count++] = j;
        run.risen += j.size;
        end = j.at - 1;
    }
    return run;
}

/* The present pause, as a multiple of the wait that the last two jumps foretell. */
static double lateness(curve c, const jump *jumps)
{
    return (curve_end(c)->x - jumps[0].x) / (jumps[0].x - jumps[1].x) * jumps[1].size /
           jumps[0].size;
}

double doubling_rate(curve c, double least_rise)
{
    jump_run run = find_jumps(c, SURE_DOUBLING_FACTOR);
    const jump *j = run.jumps;
    if (run.count < DOUBLINGS || run.risen < least_rise || lateness(c, j) >= LEAST_DOUBLING_FACTOR)
        return 0;
    /* Each jump makes room for the wait that follows it. */
    double rate = j[1].size / (j[0].x - j[1].x),
           earliest = j[DOUBLINGS - 1].size / (j[DOUBLINGS - 2].x - j[DOUBLINGS - 1].x);
    return fmax(rate / earliest, earliest / rate) < 2 ? rate : 0;
}

double doubling_so_far(curve c, double least_rise, size_t fewest, size_t most_factor)
{
    jump_run run = find_jumps(c, most_factor);
    return run.count >= fewest && run.jumps->size >= least_rise &&
                   lateness(c, run.jumps) < CLEAR_FACTOR
               ? run.risen
               : 0;
}
