/* Windows of local time, through daylight saving. No clock: times are the caller's, in Unix time.
 *
 * A time of day that is skipped when the clocks go forward comes as much later as they moved. One
 * that is repeated when they go back counts the first time. */
#pragma once

#include <stdbool.h>

typedef struct {
    int start_minute;  /* of the day */
    unsigned days;     /* on which a window opens: bit 0 is Sunday; 0 for every day */
    int until_minute;  /* or negative */
    double duration_s; /* or 0 */
} calendar;

typedef struct {
    double opens_at, closes_at; /* it closes when the next opens, if not before */
} time_window;

/* The window that is open now, or else the next. */
time_window calendar_window(const calendar *c, double now);
