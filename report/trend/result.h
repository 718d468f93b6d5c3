/* A verdict on a series or a call stack, with the rule that gave it and the numbers behind it. */
#pragma once

#include "store/model/run.h"

#define TREND_CURVE_POINTS 64

/* docs/verdict.md states each. */
typedef enum {
    RULE_NONE,
    /* Detect, on a series. */
    RULE_FEW_READINGS,
    RULE_LATECOMER,
    RULE_STEADY,
    RULE_STAIRCASE,
    RULE_DOUBLING,
    RULE_RISING_SAWTOOTH,
    RULE_LATE_RISE,
    RULE_PAUSED,
    RULE_FADING,
    RULE_MAY_GROW,
    RULE_STILL_RISING,
    RULE_FEW_FALLS,
    RULE_NOISY,
    RULE_FEW_CYCLES,
    RULE_BELOW_FLOOR,
    RULE_LEVEL,
    RULE_MET_LIMIT,
    RULE_AT_LIMIT,
    /* Detect, on a call stack. */
    RULE_FEW_SNAPSHOTS,
    RULE_SURVIVORS,
    RULE_RISING_FLOOR,
    RULE_UNEVEN,
    RULE_STOPPED,
    RULE_UNPROVEN,
    /* Account. */
    RULE_HANDED_OVER,
    RULE_DISPLACES,
    RULE_CACHE_TABLE,
    RULE_UNCOUNTED,
    RULE_STACKS_LEAK,
    RULE_STACKS_IN_DOUBT,
    RULE_STACKS_LEVEL,
    RULE_TURNOVER,
    RULE_WITHIN_CHANCE,
    RULE_HEAP_LEVEL,
    RULE_FOLLOWS_HEAP,
    RULE_PART_LEAKS,
    RULE_PART_IN_DOUBT,
    RULE_PARTS_LEVEL,
    RULE_EXCEEDS_RESIDENT,
    RULE_MANAGED_LEVEL,
    RULE_MANAGED,
    RULE_WARM_UP,
    RULE_RUNTIME_MAPPINGS,
    /* Weigh. */
    RULE_CONTAINED,
    RULE_RECYCLED,
    RULE_PROGRAM_LEFT,
    RULE_PROGRAMS_JOINED,
    RULE_UNCOLLECTED,
    RULE_COLLECTOR_SIZING,
    RULE_HEAP_UNSEEN,
    RULE_HELD,
    RULE_LOST,
    RULE_LOSING,
    RULE_OUTLIVING,
    /* Policy. */
    RULE_BENEATH_CEILING,
    RULE_COUNT,
} verdict_rule;

typedef enum {
    SHAPE_UNKNOWN,
    SHAPE_LINEAR,
    SHAPE_LATE_ONSET,
    SHAPE_ACCELERATING,
    SHAPE_STAIRCASE,
    SHAPE_DOUBLING,
    SHAPE_AT_LIMIT,
    SHAPE_FLAT,
    SHAPE_STEP,
    SHAPE_FILLED,
    SHAPE_SETTLED,
    SHAPE_CREEPING,
    SHAPE_RISING,
    SHAPE_SLOWING,
    SHAPE_PAUSED,
    SHAPE_NOISY,
} trend_shape;

typedef struct {
    double time_s, value, low, high;
} trend_point;

/* What does not apply or is unknown is NAN. Without a clock, an "hour" is 3600 steps. */
typedef struct {
    pl_verdict verdict;
    verdict_rule rule;
    trend_shape shape;
    double rise, rise_from_s;                  /* the growth that the rule saw, and since when */
    double rate_per_hour, rate_low, rate_high; /* with its 95% interval */
    double rate_per_cycle;
    bool has_fallen;        /* leak: once or twice, by steps that were taken for one-offs */
    double onset_s;         /* leak: when it began */
    double time_to_limit_s; /* leak: from the last reading; only the last step knows the limit */
    double warm_up_s;       /* when start-up growth was over */
    double ceiling;         /* bounded: the level that it stays under */
    double ceiling_at_s;    /* bounded: when it got there */
    double hidden_per_hour; /* bounded: the fastest leak that would not have shown */
    double wait_s;          /* undecided: about how much longer to run */
    trend_point curve[TREND_CURVE_POINTS]; /* the fit and its interval, for charts */
    size_t curve_count;
} trend_result;

/* The rule's own verdict and usual shape, with every number unknown. */
trend_result trend_of_rule(verdict_rule rule);
/* What a later step makes of an earlier one's result: the rule's verdict, with those of the numbers
 * that go with it. */
trend_result trend_under_rule(const trend_result *earlier, verdict_rule rule);
/* The same for a rule that gives bounded, with what such a claim must state. */
trend_result trend_cleared(const trend_result *earlier, verdict_rule rule, double ceiling,
                           double hidden_per_hour);
/* Adds a part's rise and rates, where an unknown sum counts as none. */
void trend_add(trend_result *sum, const trend_result *part);

/* A leak, or what would be one if its blocks were not held. */
bool trend_grows_steadily(const trend_result *trend);

/* The words of the JSON output. */
const char *verdict_rule_name(verdict_rule rule);
const char *trend_shape_name(trend_shape shape);
