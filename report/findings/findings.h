/* All that is concluded from one recording. Every renderer and the alert rule read this. */
#pragma once

#include "report/levels/levels.h"
#include "report/stacks/suspects.h"
#include "report/trend/trend.h"
#include "store/model/recording.h"

#define FINDINGS_CHART_POINTS 1200

typedef struct {
    const pl_series *series;
    size_t samples; /* these four describe the readings as recorded; NAN if there are none */
    double first, last, peak;
    trend_result trend;
    bool fails_run; /* it leaks, decides, and is neither tolerated nor slack */
    bool tolerated; /* its growth is within --tolerate, or that of stacks that are let pass */
    bool slack;     /* its growth lies in the allocator's free space */
    double budget;  /* or NAN */
    bool over_budget;
    double over_budget_at_s; /* or NAN */
    double limit;            /* the nearest of its budget and the system's limit, or NAN */
    const char *limit_name;  /* "its budget", "the cgroup limit"... */
    pl_readings chart; /* at most FINDINGS_CHART_POINTS of its readings, with peaks and troughs */
} series_finding;

/* Borrows from the recording, which must outlive it. */
typedef struct {
    const pl_recording *recording;
    bool valid; /* the test itself worked; if not, the verdict is never bounded */
    pl_verdict verdict;
    bool over_budget;
    pl_exit_status exit_status;
    PL_LIST(series_finding) series; /* in the recording's order */
    const series_finding *lead;     /* the one that best explains the verdict, or NULL */
    double warm_up_s;
    level_findings levels;
    suspect_list suspects;
} findings;

typedef struct {
    bool deciding_only; /* for a quick look: leave out levels, and series that cannot decide */
    double until_s;     /* judge the series as they stood then, without stacks or levels; 0: now */
} findings_options;

/* options may be NULL. */
bool findings_build(const pl_recording *recording, const findings_options *options, findings *out,
                    pl_error *err);
const series_finding *findings_series(const findings *found, const char *name); /* or NULL */
void findings_clear(findings *found);
