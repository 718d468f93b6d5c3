/* A run's own time. It stands still while the machine sleeps, and ignores steps of the date. */
#pragma once

typedef struct {
    double monotonic_s, with_sleep_s, unix_s;
} clock_reading;

clock_reading run_clock_read(void);
double run_clock_elapsed_s(const clock_reading *start);

/* A sentence on a suspend or a step of the date between two readings, or NULL. The caller frees it.
 */
char *run_clock_disturbance(const clock_reading *before, const clock_reading *after);

/* When the local clock next shows this minute of the day, as Unix time. */
double run_clock_next(int minute_of_day, double after_unix_s);
