#include "report/stacks/survival_gains.h"

#include <math.h>

static double mean_of(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

static double squares_about_mean(const double *values, size_t count)
{
    double mean = mean_of(values, count), sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (values[i] - mean) * (values[i] - mean);
    return sum;
}

gains_summary gains_summarise(const gains *g)
{
    size_t half = g->count / 2;
    const double *late = g->rates + g->count - half;
    gains_summary sum = { .mean = mean_of(g->rates, g->count),
                          .early = mean_of(g->rates, half),
                          .late = mean_of(late, half) };
    /* A few whole blocks can fall evenly by luck, which must not pass for certainty. */
    double least = fmax(g->grain / 2, fabs(sum.mean) / 200);
    double n = (double)g->count, degrees = fmax((double)half - 1, 1);
    sum.error = fmax(sqrt(squares_about_mean(g->rates, g->count) / (n - 1)), least) / sqrt(n);
    double late_squares = squares_about_mean(late, half);
    sum.late_scatter = fmax(sqrt(late_squares / degrees), least);
    sum.scatter =
        fmax(sqrt((squares_about_mean(g->rates, half) + late_squares) / (2 * degrees)), least);
    return sum;
}

/* The finite series for whole degrees of freedom: Abramowitz and Stegun, 26.7.3 and 26.7.4. */
double gains_chance(double t, size_t degrees)
{
    double angle = atan(t / sqrt((double)degrees)), cosine = cos(angle);
    bool odd = degrees % 2;
    double term = odd ? cosine : 1, sum = 0;
    for (size_t k = odd ? 3 : 2; k <= degrees; k += 2) {
        sum += term;
        term *= cosine * cosine * (double)(k - 1) / (double)k;
    }
    double within = odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
    return fmax((1 - within) / 2, 0);
}

double gains_margin(const gains *g)
{
    double t = 1.96;
    while (gains_chance(t, g->count - 1) > 0.025)
        t *= 1.02;
    return t * gains_summarise(g).error;
}

double gains_grain(const survival_input *input, size_t first)
{
    const survival_point *start = &input->points[first], *end = &input->points[input->count - 1];
    double smallest = INFINITY;
    bool pauses = input->sampled;
    for (const survival_point *p = start; p < end; p++) {
        if (p[1].bytes > p->bytes)
            smallest = fmin(smallest, p[1].bytes - p->bytes);
        pauses |= p[1].bytes == p->bytes;
    }
    if (pauses && isfinite(smallest))
        return smallest;
    bool more_blocks = end->blocks > start->blocks && end->bytes > start->bytes;
    return more_blocks ? fmin(smallest, (end->bytes - start->bytes) / (end->blocks - start->blocks))
                       : 0;
}
