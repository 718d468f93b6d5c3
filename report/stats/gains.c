#include "report/stats/gains.h"

#include <math.h>

#include "report/stats/sample.h"
#include "report/stats/thresholds.h"

gains_summary gains_summarise(const gains *g)
{
    size_t half = g->count / 2;
    const double *late = g->rates + g->count - half;
    gains_summary sum = { .mean = sample_mean(g->rates, g->count),
                          .early = sample_mean(g->rates, half),
                          .late = sample_mean(late, half) };
    /* A few whole blocks can fall evenly by luck, which must not pass for certainty. */
    double least = fmax(g->quantum, COARSEST_SHARE * fabs(sum.mean)) / 2, n = (double)g->count;
    double within = sample_squares(g->rates, half) + sample_squares(late, half);
    sum.error = fmax(sqrt(sample_squares(g->rates, g->count) / (n - 1)), least) / sqrt(n);
    sum.scatter = fmax(sqrt(within / (2 * fmax((double)half - 1, 1))), least);
    return sum;
}

double gains_margin(const gains *g)
{
    return student_quantile(INTERVAL_Z, g->count - 1) * gains_summarise(g).error;
}

double gains_p_value(const gains *g)
{
    gains_summary sum = gains_summarise(g);
    return student_tail(sum.mean / sum.error, g->count - 1);
}
