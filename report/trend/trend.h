/* The verdict on one series. Numbers in, verdict out: no clock, file or database. */
#pragma once

#include "store/model/run.h"
#include "store/model/series.h"

#define TREND_BRIEF_S 300.0 /* a shorter run's rates are not put per hour */
#define TREND_CURVE_POINTS 65
#define TREND_FEWEST_READINGS 12 /* with fewer, the verdict is undecided */

typedef struct {
    const pl_reading *readings;
    size_t count;
    pl_unit unit;
    const char *step_name;    /* as in pl_run; NULL when time_s is seconds */
    const pl_cycles *cycles;  /* with their levels, where known; or NULL */
    const pl_strings *levels; /* the names of those; or NULL */
    bool exact;               /* no measuring noise: any steady growth is real */
    double min_growth;        /* growth below this is not called a leak */
    double declared_ceiling;  /* growth beneath it stays undecided; or 0 */
    double limit;             /* for time_to_limit_s; or 0 */
    size_t rivals;            /* how many other series share this one's allowance of false alarms */
} trend_input;

typedef struct {
    double time_s, value, low, high;
} trend_point;

/* What does not apply or is unknown is NAN. Without a clock, an "hour" is 3600 steps. */
typedef struct {
    pl_verdict verdict;
    const char *shape; /* a constant: "linear", "late-onset", "flat", "filled"... */
    char reason[320];  /* one sentence that a person can check against the chart */
    double rate_per_hour, rate_low, rate_high; /* with its 95% interval */
    double rate_per_cycle;
    double onset_s;         /* leak: when it began */
    double time_to_limit_s; /* leak: from the last reading */
    double warm_up_s;       /* when start-up growth was over */
    double ceiling;         /* bounded: the level that it stays under */
    double ceiling_at_s;    /* bounded: when it got there */
    double hidden_per_hour; /* bounded: the largest leak that could still hide */
    double wait_s;          /* undecided: about how much longer to run */
    bool beneath_ceiling;   /* undecided: only its declared ceiling keeps it from being a leak */
    trend_point curve[TREND_CURVE_POINTS]; /* the fit and its interval, for charts */
    size_t curve_count;
} trend_result;

trend_result trend_judge(const trend_input *input);
/* Undecided, with no reason yet and every number unknown. */
trend_result trend_unknown(void);
/* For sentences: "3 h 10 min", or "12 dumps" where time counts steps of that name. */
pl_label trend_span(double span_s, const char *step_name);
/* For sentences: "12.0 MiB/h", or "4.0 KiB/dump". A run of a few minutes says little about hours,
 * so it gets "20 KiB a cycle", or "1.2 MiB/s" if per_cycle is NAN. */
pl_label trend_pace(double per_hour, double per_cycle, double span_s, pl_unit unit,
                    const char *step_name);
