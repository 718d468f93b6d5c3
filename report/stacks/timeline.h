/* The snapshots and epochs of a recording on a scale from 0 to 1. It counts
 * cycles where there are enough, so that a stall of the machine does not look like a plateau. */
#pragma once

#include "report/stacks/history.h"
#include "report/trend/result.h"
#include "store/model/recording.h"

typedef struct {
    uint32_t snapshot;
    double at, time_s;
} timeline_moment;

/* The epochs of all levels and phases that cover the same time. */
typedef struct {
    double from_s, to_s, from, to;
} timeline_stretch;

typedef struct {
    const pl_recording *recording;
    bool by_cycle;
    PL_LIST(timeline_moment) moments; /* the snapshots that are judged */
    PL_LIST(timeline_stretch) stretches;
    uint32_t *stretch_of_epoch;
    uint32_t census, earlier_census; /* snapshots, or PL_NONE */
    double census_at, earlier_census_at;
} timeline;

static inline const pl_stack *timeline_stack(const timeline *line, uint32_t stack)
{
    return &line->recording->profile.stacks.items[stack];
}

timeline timeline_of(const pl_recording *recording);
double timeline_time_s(const timeline *line, double at);
/* The position of the last moment that is no later than this time, or 0. */
double timeline_position(const timeline *line, double time_s);
/* Between this position and the end; NAN if the run has no cycles. */
double timeline_cycles_since(const timeline *line, double at);
/* What a stack of the profile held at the last moment, and the bytes that it had gained by then. */
pl_usage timeline_held(const timeline *line, uint32_t stack);
int64_t timeline_gained(const timeline *line, uint32_t stack);
int64_t timeline_bytes_at(const timeline *line, uint32_t stack, size_t moment);
void timeline_clear(timeline *line);

/* When half of the run's work was done. */
double timeline_halfway_s(const pl_recording *recording);
/* What a rate comes to in a whole run. Rates are compared by this, since each is measured over a
 * stretch of its own, and a stall may lie in only one of those. */
double timeline_gain(const pl_recording *recording, const trend_result *trend);
