/* What was run, how it ended, what happened on the way, and what it is held to. */
#pragma once

#include <stdint.h>

#include "store/base/memory.h"
#include "store/base/units.h"

typedef enum { PL_UNDECIDED, PL_BOUNDED, PL_LEAK } pl_verdict;

typedef enum {
    PL_EXIT_BOUNDED = 0,
    PL_EXIT_LEAK = 1,
    PL_EXIT_ERROR = 2,
    PL_EXIT_TARGET_FAILED = 3,
    PL_EXIT_UNDECIDED = 4,
} pl_exit_status;

typedef enum { PL_KIND_RUN, PL_KIND_WATCH, PL_KIND_JUDGE } pl_run_kind;

typedef enum {
    PL_END_RUNNING,
    PL_END_COMPLETED,
    PL_END_TARGET_EXITED,
    PL_END_STOPPED,
    PL_END_INTERRUPTED, /* plateau itself died */
    PL_END_CRASHED,
    PL_END_HUNG,
    PL_END_OUT_OF_MEMORY,
    PL_END_BUDGET,
    PL_END_ERROR,
} pl_end;

/* Owns its strings; any but the name may be NULL. */
typedef struct {
    int64_t id; /* 0 until stored */
    char *name;
    pl_run_kind kind;
    pl_end end;
    char *end_detail;   /* "killed by SIGSEGV in cycle 12" */
    bool target_failed; /* it crashed, hung, ran out of memory, failed or left early */
    bool awaits_cycle;  /* it is not ready, or is driven: until a cycle ends it shows nothing */
    double started_at;  /* Unix time, or 0 if a recording has no date */
    double duration_s;
    int64_t cycles;
    double planned_s; /* 0 for no planned end, as is planned_cycles */
    int64_t planned_cycles;
    char *step_name; /* set when there is no clock: every time_s counts these ("dump") */
    char *command;   /* the shell line that repeats the run */
    char *directory; /* where it was typed */
    char *revision;  /* of what was tested */
    char *host;
    char *role;       /* whose series and stacks the recording holds */
    char *executable; /* the one that held most of the memory */
    char *probe;      /* "off", "counts" or "stacks" */
    char *log_path;
    char *last_output;
} pl_run;

typedef struct {
    char *series;
    double value;
} pl_bound;

typedef PL_LIST(pl_bound) pl_bounds;

/* Stored with the run, so that a later report judges it the same way. */
typedef struct {
    double min_growth_bytes;
    pl_rate tolerate;
    double alert_after_s; /* NAN: two thirds of the plan, or of the recording */
    double window_s;      /* judge only this much of the latest time; 0: all */
    pl_bounds budgets;
    bool budgets_only_warn;
    pl_bounds ceilings; /* growth beneath a declared ceiling is not called a leak */
    char *suppressions; /* lines in LeakSanitizer's syntax, or NULL */
} pl_criteria;

typedef enum {
    PL_EVENT_MARK,       /* set by the user or a script */
    PL_EVENT_NOTE,       /* what was read or assumed, a suspend, a clock step */
    PL_EVENT_BLIND_SPOT, /* something that this run could not see */
    PL_EVENT_CRASH,      /* or any other failure of one process */
    PL_EVENT_SCREENSHOT,
} pl_event_kind;

typedef struct {
    double time_s;
    pl_event_kind kind;
    char *text;
    char *detail; /* a crash's call stack, a screenshot as a data: URL; or NULL */
} pl_event;

typedef PL_LIST(pl_event) pl_events;

typedef enum { PL_ALERT_GROWTH, PL_ALERT_LIMIT, PL_ALERT_BUDGET, PL_ALERT_TARGET } pl_alert_kind;

typedef struct {
    double time_s;
    pl_alert_kind kind;
    bool firing;                           /* else resolved */
    char *series;                          /* or NULL */
    char *message;                         /* a sentence or two that stand alone */
    char *suspect;                         /* the top suspect's function, or NULL */
    double rate_per_hour, time_to_limit_s; /* or NAN */
} pl_alert;

typedef PL_LIST(pl_alert) pl_alerts;

/* The words of the JSON output and the database. */
const char *pl_verdict_name(pl_verdict value);
const char *pl_run_kind_name(pl_run_kind value);
const char *pl_end_name(pl_end value);
const char *pl_event_kind_name(pl_event_kind value);
const char *pl_alert_kind_name(pl_alert_kind value);
const char *pl_alert_state_name(bool firing);
/* An unknown word gives the first value. */
pl_verdict pl_verdict_named(const char *name);
pl_run_kind pl_run_kind_named(const char *name);
pl_end pl_end_named(const char *name);
pl_event_kind pl_event_kind_named(const char *name);
pl_alert_kind pl_alert_kind_named(const char *name);

pl_criteria pl_criteria_default(void);
/* The bound on a series, or NAN. */
double pl_bound_on(const pl_bounds *bounds, const char *series);
void pl_bound_set(pl_bounds *bounds, const char *series, double value);
/* A bound on ROLE:SERIES is for that role alone, and comes before one on SERIES. */
const char *pl_series_without_role(const char *name);
pl_criteria pl_criteria_for_role(const pl_criteria *criteria, const char *role); /* a copy */
/* A bound on a series that is not among the names would never be applied, and the run would pass.
 */
bool pl_criteria_check_series(const pl_criteria *criteria, const pl_strings *names, pl_error *err);

pl_run pl_run_copy(const pl_run *run);
pl_criteria pl_criteria_copy(const pl_criteria *criteria);
pl_alert pl_alert_copy(const pl_alert *alert);
void pl_run_clear(pl_run *run);
void pl_criteria_clear(pl_criteria *criteria);
void pl_events_clear(pl_events *events);
void pl_alert_clear(pl_alert *alert);
void pl_alerts_clear(pl_alerts *alerts);
