#include "report/render/page/axis.h"

#include <math.h>

static const char *const size_names[] = { "B", "KiB", "MiB", "GiB", "TiB" };

axis_kind axis_kind_of(pl_unit unit)
{
    return unit == PL_UNIT_BYTES ? AXIS_BYTES : unit == PL_UNIT_COUNT ? AXIS_COUNT : AXIS_PERCENT;
}

const char *axis_kind_name(axis_kind kind)
{
    static const char *const names[] = { "bytes", "count", "percent", "seconds" };
    return names[kind];
}

static double round_step(double least)
{
    double power = pow(10, floor(log10(least))), digit = least / power;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static double time_step(double least_s)
{
    static const double steps[] = { 15,   30,   60,   120,   300,   600,  900,
                                    1800, 3600, 7200, 10800, 21600, 43200 };
    if (least_s <= 10)
        return round_step(least_s);
    for (size_t i = 0; i < PL_COUNT(steps); i++)
        if (steps[i] >= least_s)
            return steps[i];
    return PL_DAY_S * fmax(1, round_step(least_s / PL_DAY_S));
}

static size_t size_power(const axis *a)
{
    size_t power = 0;
    while (power + 1 < PL_COUNT(size_names) &&
           fmax(fabs(a->low), fabs(a->high)) >= 2 * pow(1024, power + 1))
        power++;
    return power;
}

axis axis_over(axis_kind kind, double low, double high, double ticks)
{
    axis a = { kind, low, high, 0 };
    double least = (high - low) / ticks, unit = kind == AXIS_BYTES ? pow(1024, size_power(&a)) : 1;
    a.step = kind == AXIS_SECONDS ? time_step(least) : unit * round_step(least / unit);
    if (kind == AXIS_COUNT || kind == AXIS_BYTES)
        a.step = fmax(a.step, 1);
    return a;
}

static phrase decimal(double value, double step, const char *space, const char *unit)
{
    int decimals = (int)fmin(fmax(0, ceil(-log10(step) - 1e-9)), 9);
    if (!decimals && fabs(value) >= 1000)
        return phrase_of("%s%s%s", pl_count(value).text, space, unit);
    return phrase_of("%.*f%s%s", decimals, value, space, unit);
}

static phrase time_label(double value, double step)
{
    if (step < 0.1 && value < 1)
        return decimal(1e3 * value, 1e3 * step, " ", "ms");
    if (step >= PL_DAY_S)
        return decimal(value / PL_DAY_S, 1, " ", "d");
    if (step >= PL_HOUR_S)
        return decimal(value / PL_HOUR_S, 1, " ", "h");
    return step < 10 ? decimal(value, step, " ", "s") : phrase_of("%s", pl_duration(value).text);
}

phrase axis_label(const axis *a, double value)
{
    if (value == 0)
        return phrase_of("0");
    if (a->kind == AXIS_SECONDS)
        return time_label(value, a->step);
    if (a->kind != AXIS_BYTES)
        return decimal(value, a->step, "", a->kind == AXIS_PERCENT ? "%" : "");
    double unit = pow(1024, size_power(a));
    return decimal(value / unit, a->step / unit, " ", size_names[size_power(a)]);
}
