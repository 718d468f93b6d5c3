#include "daemon/sampling/run_clock.h"

#include <math.h>
#include <time.h>

#include "store/base/memory.h"
#include "store/base/units.h"

#define NOTICEABLE_S 2.0

static double seconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

clock_reading run_clock_read(void)
{
    return (clock_reading){ seconds_of(CLOCK_MONOTONIC), seconds_of(CLOCK_BOOTTIME),
                            seconds_of(CLOCK_REALTIME) };
}

double run_clock_elapsed_s(const clock_reading *start)
{
    return seconds_of(CLOCK_MONOTONIC) - start->monotonic_s;
}

char *run_clock_disturbance(const clock_reading *before, const clock_reading *after)
{
    double passed_s = after->with_sleep_s - before->with_sleep_s;
    double slept_s = passed_s - (after->monotonic_s - before->monotonic_s);
    double stepped_s = after->unix_s - before->unix_s - passed_s;
    if (slept_s > NOTICEABLE_S)
        return pl_format("The machine slept for %s, which is not counted in the run's time.",
                         pl_duration(slept_s).text);
    if (fabs(stepped_s) > NOTICEABLE_S)
        return pl_format("The system clock was set %s by %s; the run's own time did not move.",
                         stepped_s > 0 ? "forward" : "back", pl_duration(fabs(stepped_s)).text);
    return NULL;
}

double run_clock_next(int minute_of_day, double after_unix_s)
{
    struct tm today;
    localtime_r(&(time_t){ (time_t)after_unix_s }, &today);
    for (int day = today.tm_mday;; day++) {
        double moment = (double)mktime(&(struct tm){ .tm_year = today.tm_year,
                                                     .tm_mon = today.tm_mon,
                                                     .tm_mday = day,
                                                     .tm_hour = minute_of_day / 60,
                                                     .tm_min = minute_of_day % 60,
                                                     .tm_isdst = -1 });
        if (moment > after_unix_s)
            return moment;
    }
}
