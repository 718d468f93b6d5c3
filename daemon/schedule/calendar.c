#include "daemon/schedule/calendar.h"

#include <math.h>

#include "store/base/os/system.h"

enum { DAY_S = 86400, WEEK_DAYS = 7, WEEKDAY_OF_DAY_ZERO = 4 };

/* Days count from 1 January 1970. mktime would settle a repeated hour by its own earlier calls. */
static double moment_of(int64_t day, int minute)
{
    int64_t wall = day * DAY_S + 60 * minute;
    int64_t before = os_utc_offset_s(wall - DAY_S), after = os_utc_offset_s(wall + DAY_S);
    bool only_after =
        os_utc_offset_s(wall - before) != before && os_utc_offset_s(wall - after) == after;
    return (double)(wall - (only_after ? after : before));
}

static int64_t first_day_from(const calendar *c, int64_t day)
{
    while (c->days && !(c->days & 1U << (day + WEEKDAY_OF_DAY_ZERO + WEEK_DAYS) % WEEK_DAYS))
        day++;
    return day;
}

static time_window window_of(const calendar *c, int64_t day)
{
    time_window w = { moment_of(day, c->start_minute),
                      moment_of(first_day_from(c, day + 1), c->start_minute) };
    if (c->until_minute >= 0)
        w.closes_at = fmin(w.closes_at,
                           moment_of(day + (c->until_minute <= c->start_minute), c->until_minute));
    if (c->duration_s)
        w.closes_at = fmin(w.closes_at, w.opens_at + c->duration_s);
    return w;
}

time_window calendar_window(const calendar *c, double now)
{
    int64_t today = ((int64_t)now + os_utc_offset_s((int64_t)now)) / DAY_S;
    for (int64_t day = today - WEEK_DAYS - 1;; day++) {
        day = first_day_from(c, day);
        time_window w = window_of(c, day);
        if (w.closes_at > fmax(now, w.opens_at))
            return w;
    }
}
