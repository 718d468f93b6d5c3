/* The words that every format shares. Returned strings hold outside text as it came, so they still
 * need escaping; the caller frees those that are not const. */
#pragma once

#include "report/findings/findings.h"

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
phrase phrase_date(const pl_run *run); /* empty if it has none */

/* What rates over time are quoted per: "hour", "second", or a clockless run's step. */
const char *wording_period(const pl_run *run);
double wording_per_period(const pl_run *run, double rate_per_hour);

/* Its rate; where that is unknown or over, what it holds. */
phrase phrase_suspect_figure(const findings *found, const suspect *s);
bool wording_counts_cycles(
    const findings *found); /* a rate per cycle says more than one per hour */

char *wording_headline(const findings *found);
/* Valid: completed 960 cycles in 8 h */
char *wording_validity(const pl_run *run, bool valid);
/* How small a leak the run could have seen, or NULL if that is not known. */
char *wording_sensitivity(const findings *found);
/* One word or two for a whole run: the verdict, or what outranks it. */
const char *wording_outcome(const pl_run *run, pl_verdict verdict, pl_exit_status status);

/* The verdict, with what keeps a leak from failing the run. */
const char *wording_series_verdict(const series_finding *finding);
const char *wording_suspect_verdict(const suspect *s);
const char *wording_heap_of(const pl_series *series); /* the heap that it measures, or NULL */
char *wording_function(const suspect *s);             /* the one to open */
const char *wording_module(const suspect *s);         /* its module, or NULL */
/* plant_tree (libfoliage.so), with a long name cut short. module may be NULL. */
char *wording_place(const char *function, const char *module);
char *wording_suspect_place(const suspect *s);
/* How many frames are left without the C library's start of the process or thread. */
size_t wording_frames_within_main(const pl_shown_frames *frames);
char *wording_source(const pl_frame *frame); /* foliage.c:41, or empty */
/* How to get source lines for that function, if they are missing; else NULL. */
const char *wording_symbol_hint(const pl_profile *profile, const suspect *s);

bool suspect_is_blamed(const suspect *s); /* it leaks, and nothing excuses it */
