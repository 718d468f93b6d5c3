/* Dates and times of day as tables and logs spell them. */
#pragma once

#include "probes/import/import.h"

typedef struct {
    bool has_date, has_clock, has_zone;
    int date[3];      /* in the order written, but a named month is always in the middle */
    date_order order; /* where the spelling settles it */
    double clock_s;   /* since midnight; without a date it may pass a day */
    int zone_s;       /* east of UTC */
} stamp;

/* A date, a time of day, or both. */
bool stamp_parse(const char *text, stamp *out);
/* Seconds since 1970, taking a stamp without a zone for UTC; NAN if there is no such date. order is
 * for a stamp that does not settle its own. */
double stamp_seconds(const stamp *s, date_order order);
/* The Unix time at which this machine's clock shows what UTC shows at wall_s. */
double stamp_local_to_unix(double wall_s);
/* YYYYMMDDHHMM[SS] somewhere in a file's name, with or without marks between; else NAN. */
double stamp_in_file_name(const char *name);
