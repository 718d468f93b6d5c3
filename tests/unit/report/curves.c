#include "tests/unit/report/curves.h"

#include <math.h>

#define SIZE (100 * PL_MIB)

void curves_seed(long seed)
{
    srand48(seed * 7919);
}

double curves_uniform(void)
{
    return drand48();
}

double curves_normal(void)
{
    double radius = sqrt(-2 * log(1 - drand48()));
    return radius * cos(2 * M_PI * drand48());
}

pl_readings curves_night(curve_shape *shape, size_t count, double noise)
{
    pl_readings readings = { 0 };
    for (size_t i = 0; i < count; i++) {
        double progress = (i + 0.5 * drand48()) / count;
        double bytes = CURVE_BASE + shape(progress) + noise * curves_normal();
        PL_PUSH(readings, (pl_reading){ progress * 10 * PL_HOUR_S, 4096 * ceil(bytes / 4096),
                                        PL_NO_CYCLE, false });
    }
    return readings;
}

trend_result curves_judge(const pl_readings *readings, trend_input input)
{
    input.readings = readings->items;
    input.count = readings->count;
    input.wants_curve = input.wants_sensitivity = true;
    return trend_judge(&input);
}

double curve_flat(double progress)
{
    return 0;
}

double curve_warm_up(double progress)
{
    return SIZE * (1 - exp(-progress / 0.05));
}

double curve_filled(double progress)
{
    return SIZE * fmin(1, progress / 0.5);
}

double curve_step(double progress)
{
    return progress > 0.6 ? SIZE : 0;
}

double curve_sawtooth(double progress)
{
    return SIZE * fmod(23 * progress + 0.8 * sin(17 * progress) + 1, 1);
}

double curve_day_and_night(double progress)
{
    return SIZE * sin(2 * M_PI * 2.6 * progress) / 2;
}

double curve_purged(double progress)
{
    return SIZE * fmod(progress / 0.26, 1);
}

double curve_linear(double progress)
{
    return SIZE * progress;
}

double curve_late(double progress)
{
    return SIZE * fmax(0, progress - 0.6);
}

double curve_accelerating(double progress)
{
    return SIZE * progress * progress;
}

double curve_doubling(double progress)
{
    return SIZE * 0.7 * exp2(ceil(log2(progress / 0.7 + 1e-3)));
}

double curve_bursts(double progress)
{
    static const double moments[] = { 0.04, 0.15, 0.19, 0.36, 0.41, 0.57, 0.6, 0.72, 0.83, 0.89 };
    double bytes = 0;
    for (size_t i = 0; i < PL_COUNT(moments); i++)
        bytes += progress > moments[i] ? SIZE / 10 : 0;
    return bytes;
}
