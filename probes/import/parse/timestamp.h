/* Dates and times of day as tables and logs spell them. */
#pragma once

#include "store/base/units.h"

typedef enum { DATES_UNKNOWN, DATES_DAY_FIRST, DATES_MONTH_FIRST, DATES_YEAR_FIRST } date_order;

typedef struct {
    bool has_date, has_clock, has_seconds, has_zone;
    bool is_two_numbers; /* 12:34, which may as well be minutes and seconds */
    int date[3];         /* in the order written, but a named month is always in the middle */
    date_order order;    /* where the spelling settles it */
    double clock_s;      /* since midnight; without a date it may pass a day */
    int zone_s;          /* east of UTC */
} timestamp;

/* A date, a time of day, or both. */
bool timestamp_parse(const char *text, timestamp *out);
/* The same at the start of the text, which it moves past it. On failure it may move too. */
bool timestamp_scan(const char **text, timestamp *out);
/* Seconds since 1970, taking a timestamp without a zone for UTC; NAN if there is no such date.
 * order is for a timestamp that does not show its own. */
double timestamp_seconds(const timestamp *s, date_order order);
/* The Unix time at which this machine's clock shows what UTC shows at wall_s. */
double timestamp_local_to_unix(double wall_s);
/* The seconds in the unit (s, ms, us or ns) that makes this a Unix time from 2001 to 2096; or 0. */
double timestamp_unix_unit_s(double number);
/* YYYYMMDDHHMM[SS] somewhere in a file's name, with or without marks between; else NAN. */
double timestamp_in_file_name(const char *name);
/* A date and time, or seconds since 1970. */
bool timestamp_parse_unix(const char *text, double *unix_s, pl_error *err);
