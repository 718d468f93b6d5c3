/* Durations, sizes and rates, as people write and read them. NAN stands for "unknown". */
#pragma once

#include <stdbool.h>

#include "store/base/error.h"

#define PL_KIB 1024.0
#define PL_MIB (1024.0 * 1024.0)
#define PL_GIB (1024.0 * 1024.0 * 1024.0)
#define PL_HOUR_S 3600.0
#define PL_DAY_S 86400.0

typedef enum { PL_UNIT_BYTES, PL_UNIT_COUNT, PL_UNIT_PERCENT } pl_unit;

typedef struct {
    double amount;  /* bytes */
    bool per_cycle; /* else per hour */
} pl_rate;

/* 250ms, 30s, 1h30m, 2d. A bare number is seconds. */
bool pl_parse_duration(const char *text, double *seconds, pl_error *err);
/* 512MiB, 2G, 100. K, M, G and T, alone or with iB, are powers of 1024; kB, MB, GB, TB of 1000. */
bool pl_parse_size(const char *text, double *bytes, pl_error *err);
/* 1MiB/h, 4KiB/cycle, 1G/d. */
bool pl_parse_rate(const char *text, pl_rate *rate, pl_error *err);
/* The bytes in one "KiB", "MB"..., or 0 if name is no unit of size. */
double pl_size_unit(const char *name);

/* Short text returned by value: printf("%s", pl_bytes(size).text). NAN gives "?". */
typedef struct {
    char text[40];
} pl_label;

pl_label pl_bytes(double bytes);                /* 61.2 KiB */
pl_label pl_count(double count);                /* 28,800, or 0.25 */
pl_label pl_amount(double value, pl_unit unit); /* whichever of the two suits, or 12.5% */
pl_label pl_duration(double seconds);           /* 250 ms, 42 s, 3 h 10 min, 9 days */
pl_label pl_local_time(double unix_s);          /* 2026-03-31 21:00 */
pl_label pl_utc_timestamp(double unix_s);       /* 2026-03-31T19:00:00Z */

const char *pl_unit_name(pl_unit unit);
pl_unit pl_unit_named(const char *name);
