/* Prints the milliseconds of CPU that one verdict takes. Arguments: readings, and readings in each
 * cycle (0 for no cycles). */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "report/trend/trend.h"

#define ROUNDS 15

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static int by_value(const void *a, const void *b)
{
    return PL_ORDER(*(const double *)a, *(const double *)b);
}

/* A leak beneath noise and five levels of different sizes, at a pace that drifts. */
static pl_readings simulate(long count, long per_cycle)
{
    pl_readings readings = { 0 };
    for (long i = 0; i < count; i++) {
        double progress = (double)i / count;
        int32_t cycle = per_cycle ? i / per_cycle : PL_NO_CYCLE;
        double mib = 200 + 30 * progress + 4 * drand48() + (per_cycle ? 20 * (cycle % 5) : 0);
        PL_PUSH(readings, (pl_reading){ i * (1 + progress / 4), round(mib * 256) * 4096, cycle,
                                        per_cycle && (i + 1) % per_cycle == 0 });
    }
    return readings;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    pl_readings readings = simulate(atol(argv[1]), atol(argv[2]));
    trend_input input = { .readings = readings.items, .count = readings.count };
    double spent_ms[ROUNDS];
    bool found = true;
    for (int round_number = 0; round_number < ROUNDS; round_number++) {
        double start_ms = cpu_ms();
        found &= trend_judge(&input).verdict == PL_LEAK;
        spent_ms[round_number] = cpu_ms() - start_ms;
    }
    qsort(spent_ms, ROUNDS, sizeof *spent_ms, by_value);
    printf("%.3f\n", spent_ms[ROUNDS / 2]);
    PL_CLEAR(readings);
    return !found;
}
