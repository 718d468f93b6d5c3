/* Numbers, spans and rates in words. */
#pragma once

#include "store/model/run.h"

#define PHRASE_BRIEF_S 300.0 /* a shorter run's rates are not put per hour */

/* Short text returned by value. */
typedef struct {
    char text[128];
} phrase;

phrase phrase_of(const char *format, ...) PL_PRINTF(1);
phrase phrase_count(double count, const char *noun); /* 1 cycle, 1,200 cycles */
phrase phrase_change(double amount, pl_unit unit);   /* +61 KiB, -3, 0 B; empty for NAN */
phrase phrase_amount(double amount, pl_unit unit);   /* 61 KiB; empty for NAN */
/* 60 KiB to 62 KiB; empty if it is unknown, or too narrow to show. */
phrase phrase_interval(double low, double high, pl_unit unit);
phrase phrase_span(const pl_run *run, double span_s);   /* 3 h 10 min, or 6 dumps */
phrase phrase_moment(const pl_run *run, double time_s); /* 3 h 10 min, or dump 6 */
phrase phrase_heap(const char *name);
phrase phrase_length(const pl_run *run);
phrase phrase_revision(const pl_run *run); /* a hash is cut short; empty if it has none */
phrase phrase_date(const pl_run *run);     /* empty if it has none */

/* A series in plain words, which take a verb in the singular. The caller frees it. */
char *wording_series(const char *name);

/* What rates over time are quoted per: "hour", "second", or a clockless run's step. */
const char *wording_period(const pl_run *run);
double wording_per_period(const pl_run *run, double rate_per_hour);

/* For sentences: "12 MiB/h", or "4 KiB/dump". A span of a few minutes says little about hours, so
 * it gets "20 KiB a cycle", or "1.2 MiB/s" if per_cycle is NAN. */
phrase phrase_pace(const pl_run *run, double span_s, double per_hour, double per_cycle,
                   pl_unit unit);
