/* Dates and times of day as tables and logs spell them. */
#pragma once

#include "probes/import/import.h"

typedef struct {
    bool has_date, has_clock, has_zone;
    bool is_two_numbers; /* 12:34, which may as well be minutes and seconds */
    int date[3];         /* in the order written, but a named month is always in the middle */
    date_order order;    /* where the spelling settles it */
    double clock_s;      /* since midnight; without a date it may pass a day */
    int zone_s;          /* east of UTC */
} stamp;

/* A date, a time of day, or both. */
bool stamp_parse(const char *text, stamp *out);
/* 20260331210000, which is a number too. */
bool stamp_is_all_digits(const char *text);
/* Seconds since 1970, taking a stamp without a zone for UTC; NAN if there is no such date. order is
 * for a stamp that does not settle its own. */
double stamp_seconds(const stamp *s, date_order order);
/* The Unix time at which this machine's clock shows what UTC shows at wall_s. */
double stamp_local_to_unix(double wall_s);
/* Spreadsheets count days from 1899-12-30; these are 2000 to 2060. */
#define STAMP_FIRST_SERIAL 36526
#define STAMP_LAST_SERIAL 58441
#define STAMP_SERIAL_OF_1970 25569
/* The seconds in the unit (s, ms, us or ns) that makes this a Unix time from 2001 to 2096; or 0. */
double stamp_unix_unit_s(double number);
bool stamp_may_be_numeric_date(double smallest, double largest);
/* YYYYMMDDHHMM[SS] somewhere in a file's name, with or without marks between; else NAN. */
double stamp_in_file_name(const char *name);
