/* All that is concluded from one recording. Every renderer and the alert rule read this.
 *
 * A verdict is reached in steps: detect, account, weigh, apply policy. Each writes a result of its
 * own, and none changes an earlier one's. report/text then explains the last. */
#pragma once

#include "report/levels/levels.h"
#include "report/stacks/suspect.h"
#include "store/model/recording.h"

typedef struct series_finding series_finding;

struct series_finding {
    const pl_series *series;
    pl_series_kind kind;
    size_t samples; /* these four describe the readings as recorded; NAN if there are none */
    double first, last, peak;
    double second_half_peak; /* its ceiling, even where only a part of it is judged; or NAN */
    double recent_peak;      /* from which the room under a limit is counted; or NAN */
    pl_readings chart;       /* at most PL_CHART_POINTS of its readings, with peaks and troughs */

    /* The result of each step. `trend` is the conclusion. */
    trend_result own, accounted, weighed, trend;
    /* Of private memory: the heap that accounts for its growth, and the part in which growth lies
     * that no heap accounts for. Either may be NULL. */
    const series_finding *follows, *growing_part;
    trend_result of_part; /* that part's own share of the growth */

    bool is_backing; /* most of its growth backs descriptors, threads or graphics objects that leak
                      */

    bool fails_run; /* it leaks, decides, and is not tolerated */
    bool tolerated; /* its growth is within --tolerate, or that of stacks that are let pass */
    bool without_suppressed; /* `trend` is that of what the suppressed stacks leave */
    bool without_managed;    /* likewise, of what a runtime's own stacks leave */
    double budget;           /* or NAN */
    bool over_budget;
    double over_budget_at_s; /* or NAN */
    double limit;            /* the nearest of its budget and the system's limit, or NAN */
    const char *limit_name;  /* "its budget", "the cgroup limit"... */
};

/* What a bounded run's claim covers. Unknown figures are NAN. */
typedef struct {
    double rate_per_hour, rate_per_cycle; /* a faster steady leak would have shown */
    double unseen_bytes; /* resident from early on, and not seen into: a leak could hide there */
    bool lacks_stacks;   /* so all of it is unseen, and not just the large blocks */
} run_sensitivity;

/* Borrows from the recording, which must outlive it. */
typedef struct findings {
    const pl_recording *recording;
    /* A run of several roles has findings for each. Its own are a copy of the worst role's. */
    const char *role; /* NULL unless there are several */
    PL_LIST(struct findings) roles;
    bool valid; /* the test itself worked; if not, the verdict is never bounded */
    pl_verdict verdict;
    bool over_budget;
    pl_exit_status exit_status;
    PL_LIST(series_finding) series; /* in the recording's order */
    const series_finding *lead;     /* the one that best explains the verdict, or NULL */
    const suspect *culprit;         /* the worst stack behind the lead's leak, or NULL */
    const suspect *held; /* of an undecided run: the held growth nearest to the floor, or NULL */
    double warm_up_s;
    level_findings levels;         /* of all that leaks */
    level_findings culprit_levels; /* of the culprit alone; or, without one, of the lead */
    suspect_list suspects;         /* leaks, worst first; then undecided; then bounded */
    run_sensitivity sensitivity;
} findings;

typedef struct {
    bool deciding_only; /* for speed: leave out levels, sensitivity and what cannot decide */
    double until_s;     /* judge the series as they stood then, without stacks or levels; 0: now */
} findings_options;

/* options may be NULL. */
bool findings_build(const pl_recording *recording, const findings_options *options, findings *out,
                    pl_error *err);
void findings_clear(findings *found);

size_t findings_role_count(const findings *found); /* 1 or more */
const findings *findings_of_role(const findings *found, size_t number);

/* Each gives NULL if there is none. Of several of one kind, the one that rose most counts. */
const series_finding *findings_series(const findings *found, const char *name);
const series_finding *findings_of_kind(const findings *found, pl_series_kind kind);
/* Whether this stack's memory is part of the series. */
bool findings_holds(const series_finding *series, const suspect *s);
/* Whether the series keeps the run from being called bounded, without failing it. */
bool findings_leaves_doubt(const series_finding *series);
/* Whether its growth lies in the allocator's free space, or in blocks that bypass the probe. */
bool findings_is_slack(const series_finding *series);
