/* What the steps of a verdict share. findings.c calls them in this order. */
#pragma once

#include "report/findings/managed.h"
#include "report/trend/trend.h"

typedef struct {
    findings *found;
    const pl_recording *recording;
    findings_options options;
    size_t comparisons;     /* the other series that could raise a false alarm */
    timeline line;          /* without moments if there are no stacks to judge */
    bool has_memory_stacks; /* and not only groups of descriptors */
    double complete_from_s; /* when the role first had as many programs as it ever did */
    managed_memory managed;
    members stacks;
    pl_readings scratch; /* for fetching readings */
    pl_error *err;
    bool failed; /* some readings could not be fetched, so no result counts */
} analysis;

void detect_series(analysis *a);
void account_for_stacks(analysis *a);
void account_for_backing(analysis *a);
void account_for_holders(analysis *a);
void account_for_heaps(analysis *a);
void account_for_private(analysis *a);
void weigh(analysis *a);
void apply_policy(analysis *a);
void conclude(findings *found);
void attribute_levels(analysis *a);
void measure_sensitivity(analysis *a);

/* The series' readings up to the time in question, until the next call. */
pl_readings analysis_readings(analysis *a, const series_finding *series);
/* How to judge these readings, of the series or of a remainder of it, within the run's window. */
trend_input analysis_input(const analysis *a, const series_finding *series, pl_readings readings);
/* The result under a rule that gives undecided, and that a run twice as long may settle. */
trend_result analysis_doubt(const analysis *a, const trend_result *trend, verdict_rule rule);
/* A copy of the readings, for the caller to clear. */
pl_readings remainder_of(analysis *a, const series_finding *total);
/* Takes the part from each reading of the same moment. The others are dropped. */
void remainder_subtract(pl_readings *rest, pl_readings part);

/* A heap's verdict on what is left once the suspects that match are set aside. */
trend_result account_for_heap_without(analysis *a, const series_finding *heap,
                                      bool (*set_aside)(const suspect *));
bool replaces_unseen_blocks(const analysis *a, const series_finding *heap,
                            const trend_result *growth);
double programs_complete_from_s(analysis *a);
/* What it makes of a result that the role's programs came and went. */
trend_result weigh_joined(const analysis *a, const series_finding *series, pl_readings readings,
                          trend_result trend);
/* Of one suspect in the series; of all of it if that is NULL. */
trend_result weigh_left(analysis *a, const series_finding *series, const suspect *part,
                        trend_result trend);
/* A leak that has gained this much, and counts only once it has passed the floor. */
trend_result held_until_floor(const analysis *a, const trend_result *leak, double growth);
/* What the marks make of the result so far. */
trend_result weigh_lost_suspect(const analysis *a, const suspect *s, trend_result trend);
trend_result weigh_held_suspect(const analysis *a, const suspect *s, trend_result trend);
trend_result weigh_held_heap(analysis *a, const series_finding *heap, trend_result trend,
                             bool without_suppressed);
/* Private memory's verdict when a later step has made this of the heap that it follows. */
trend_result private_following(const trend_result *memory, const trend_result *heap);
/* The stack's heap, or NULL if that has no series. */
const series_finding *analysis_heap_of(const analysis *a, const suspect *s);

/* Corrects the accounted rates of a live heap's stacks. */
void scale_to_live_heap(analysis *a, const series_finding *live);
/* A series' result, once a runtime's warm-up and its own mappings are allowed for. */
trend_result allow_for_runtimes(const analysis *a, const series_finding *series,
                                trend_result total);
/* How much of a line of the ledger the runtimes whose live heaps decide could account for. */
double managed_room_in(const analysis *a, pl_series_kind line);
/* Private memory's verdict where a live heap decides, and no line of the ledger grows. */
trend_result private_of_runtime(analysis *a, series_finding *memory);
/* Each gives the accounted result, unless a collector has a bearing on it. */
trend_result weigh_managed_suspect(const analysis *a, const suspect *s);
trend_result weigh_managed_series(const analysis *a, const series_finding *series);
