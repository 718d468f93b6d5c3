#include "tests/unit/report/soak_nights.h"

#include <math.h>
#include <string.h>

#include "store/base/text.h"

pl_recording night_new(void)
{
    return (pl_recording){
        .run = { .name = pl_strdup("night"),
                 .end = PL_END_COMPLETED,
                 .duration_s = NIGHT_S,
                 .cycles = NIGHT_CYCLES },
        .criteria = pl_criteria_default(),
    };
}

pl_series *night_add(pl_recording *night, const char *name, night_curve *curve)
{
    bool count = !strcmp(name, "process/fds");
    pl_series series = {
        .name = pl_strdup(name),
        .unit = count ? PL_UNIT_COUNT : PL_UNIT_BYTES,
        .decides = strcmp(name, "process/rss") != 0 && strcmp(name, "process/virtual") != 0 &&
                   !pl_starts_with(name, "ledger/"),
        .exact = count || pl_starts_with(name, "heap/"),
    };
    for (int cycle = 1; cycle <= NIGHT_CYCLES; cycle++) {
        double progress = (double)cycle / NIGHT_CYCLES;
        PL_PUSH(series.readings, (pl_reading){ NIGHT_S * cycle / NIGHT_CYCLES,
                                               round(curve(progress)), cycle, true });
    }
    PL_PUSH(night->series, series);
    return &PL_LAST(night->series);
}

double night_flat(double progress)
{
    return 100 * PL_MIB;
}

double night_leak(double progress)
{
    return 100 * PL_MIB * (1 + progress);
}

double night_cache(double progress)
{
    return night_leak(fmin(progress, 0.3));
}

double night_bending(double progress)
{
    return night_leak(1 - exp(-progress / 0.6));
}
