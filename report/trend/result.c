#include "report/trend/result.h"

#include <math.h>

static const struct {
    const char *name;
    pl_verdict verdict;
    trend_shape shape;
} rules[RULE_COUNT] = {
    [RULE_FEW_READINGS] = { "few-readings", PL_UNDECIDED, SHAPE_UNKNOWN },
    [RULE_LATECOMER] = { "latecomer", PL_UNDECIDED, SHAPE_RISING },
    [RULE_STEADY] = { "steady", PL_LEAK, SHAPE_LINEAR },
    [RULE_STAIRCASE] = { "staircase", PL_LEAK, SHAPE_STAIRCASE },
    [RULE_DOUBLING] = { "doubling", PL_LEAK, SHAPE_DOUBLING },
    [RULE_RISING_SAWTOOTH] = { "rising-sawtooth", PL_LEAK, SHAPE_LINEAR },
    [RULE_LATE_RISE] = { "late-rise", PL_UNDECIDED, SHAPE_RISING },
    [RULE_PAUSED] = { "paused", PL_UNDECIDED, SHAPE_PAUSED },
    [RULE_FADING] = { "fading", PL_BOUNDED, SHAPE_SETTLED },
    [RULE_MAY_GROW] = { "may-grow", PL_UNDECIDED, SHAPE_RISING },
    [RULE_STILL_RISING] = { "still-rising", PL_UNDECIDED, SHAPE_SLOWING },
    [RULE_FEW_FALLS] = { "few-falls", PL_UNDECIDED, SHAPE_RISING },
    [RULE_NOISY] = { "noisy", PL_UNDECIDED, SHAPE_NOISY },
    [RULE_FEW_CYCLES] = { "few-cycles", PL_UNDECIDED, SHAPE_UNKNOWN },
    [RULE_BELOW_FLOOR] = { "below-floor", PL_BOUNDED, SHAPE_CREEPING },
    [RULE_LEVEL] = { "level", PL_BOUNDED, SHAPE_FLAT },
    [RULE_MET_LIMIT] = { "met-limit", PL_LEAK, SHAPE_AT_LIMIT },
    [RULE_AT_LIMIT] = { "at-limit", PL_UNDECIDED, SHAPE_AT_LIMIT },
    [RULE_FEW_SNAPSHOTS] = { "few-snapshots", PL_UNDECIDED, SHAPE_UNKNOWN },
    [RULE_SURVIVORS] = { "survivors", PL_LEAK, SHAPE_LINEAR },
    [RULE_RISING_FLOOR] = { "rising-floor", PL_LEAK, SHAPE_LINEAR },
    [RULE_UNEVEN] = { "uneven", PL_UNDECIDED, SHAPE_RISING },
    [RULE_STOPPED] = { "stopped", PL_BOUNDED, SHAPE_FILLED },
    [RULE_UNPROVEN] = { "unproven", PL_UNDECIDED, SHAPE_RISING },
    [RULE_HANDED_OVER] = { "handed-over", PL_BOUNDED, SHAPE_FLAT },
    [RULE_DISPLACES] = { "displaces", PL_UNDECIDED, SHAPE_RISING },
    [RULE_CACHE_TABLE] = { "cache-table", PL_UNDECIDED, SHAPE_PAUSED },
    [RULE_UNCOUNTED] = { "uncounted", PL_UNDECIDED, SHAPE_UNKNOWN },
    [RULE_STACKS_LEAK] = { "stacks-leak", PL_LEAK, SHAPE_LINEAR },
    [RULE_STACKS_IN_DOUBT] = { "stacks-in-doubt", PL_UNDECIDED, SHAPE_RISING },
    [RULE_STACKS_LEVEL] = { "stacks-level", PL_BOUNDED, SHAPE_FLAT },
    [RULE_TURNOVER] = { "turnover", PL_BOUNDED, SHAPE_FLAT },
    [RULE_WITHIN_CHANCE] = { "within-chance", PL_UNDECIDED, SHAPE_NOISY },
    [RULE_HEAP_LEVEL] = { "heap-level", PL_BOUNDED, SHAPE_FLAT },
    [RULE_FOLLOWS_HEAP] = { "follows-heap", PL_UNDECIDED, SHAPE_UNKNOWN },
    [RULE_PART_LEAKS] = { "part-leaks", PL_LEAK, SHAPE_UNKNOWN },
    [RULE_PART_IN_DOUBT] = { "part-in-doubt", PL_UNDECIDED, SHAPE_UNKNOWN },
    [RULE_PARTS_LEVEL] = { "parts-level", PL_UNDECIDED, SHAPE_RISING },
    [RULE_EXCEEDS_RESIDENT] = { "exceeds-resident", PL_UNDECIDED, SHAPE_UNKNOWN },
    [RULE_MANAGED_LEVEL] = { "managed-level", PL_BOUNDED, SHAPE_SETTLED },
    [RULE_WARM_UP] = { "warm-up", PL_BOUNDED, SHAPE_CREEPING },
    [RULE_RUNTIME_MAPPINGS] = { "runtime-mappings", PL_BOUNDED, SHAPE_CREEPING },
    [RULE_MANAGED] = { "managed", PL_UNDECIDED, SHAPE_UNKNOWN },
    [RULE_CONTAINED] = { "contained", PL_LEAK, SHAPE_LINEAR },
    [RULE_RECYCLED] = { "recycled", PL_UNDECIDED, SHAPE_RISING },
    [RULE_PROGRAM_LEFT] = { "program-left", PL_UNDECIDED, SHAPE_RISING },
    [RULE_PROGRAMS_JOINED] = { "programs-joined", PL_UNDECIDED, SHAPE_RISING },
    [RULE_UNCOLLECTED] = { "uncollected", PL_UNDECIDED, SHAPE_UNKNOWN },
    [RULE_COLLECTOR_SIZING] = { "collector-sizing", PL_UNDECIDED, SHAPE_UNKNOWN },
    [RULE_HEAP_UNSEEN] = { "heap-unseen", PL_UNDECIDED, SHAPE_UNKNOWN },
    [RULE_HELD] = { "held", PL_UNDECIDED, SHAPE_UNKNOWN },
    [RULE_LOST] = { "lost", PL_LEAK, SHAPE_LINEAR },
    [RULE_LOSING] = { "losing", PL_UNDECIDED, SHAPE_RISING },
    [RULE_OUTLIVING] = { "outliving", PL_UNDECIDED, SHAPE_RISING },
    [RULE_BENEATH_CEILING] = { "beneath-ceiling", PL_UNDECIDED, SHAPE_UNKNOWN },
};

trend_result trend_of_rule(verdict_rule rule)
{
    trend_result r = { rules[rule].verdict, rule, rules[rule].shape, .curve_count = 0 };
    r.rise = r.rise_from_s = r.rate_per_hour = r.rate_low = r.rate_high = r.rate_per_cycle = NAN;
    r.onset_s = r.warm_up_s = r.ceiling = r.ceiling_at_s = NAN;
    r.hidden_per_hour = r.wait_s = r.time_to_limit_s = NAN;
    return r;
}

trend_result trend_under_rule(const trend_result *earlier, verdict_rule rule)
{
    trend_result r = *earlier;
    r.rule = rule;
    r.verdict = rules[rule].verdict;
    r.shape = rules[rule].shape == SHAPE_UNKNOWN ? earlier->shape : rules[rule].shape;
    if (r.verdict != PL_LEAK)
        r.onset_s = NAN;
    if (r.verdict != PL_UNDECIDED)
        r.wait_s = NAN;
    if (r.verdict != PL_BOUNDED)
        r.ceiling = r.ceiling_at_s = r.hidden_per_hour = NAN;
    return r;
}

trend_result trend_cleared(const trend_result *earlier, verdict_rule rule, double ceiling,
                           double hidden_per_hour)
{
    trend_result r = trend_under_rule(earlier, rule);
    r.ceiling = ceiling;
    r.hidden_per_hour = hidden_per_hour;
    return r;
}

static void add(double *sum, double part)
{
    *sum = (isnan(*sum) ? 0 : *sum) + part;
}

void trend_add(trend_result *sum, const trend_result *part)
{
    add(&sum->rise, part->rise);
    add(&sum->rate_per_hour, part->rate_per_hour);
    add(&sum->rate_low, fmin(part->rate_low, part->rate_per_hour));
    add(&sum->rate_high, fmax(part->rate_high, part->rate_per_hour));
    add(&sum->rate_per_cycle, part->rate_per_cycle);
    sum->curve_count = 0;
}

bool trend_grows_steadily(const trend_result *trend)
{
    return trend->verdict == PL_LEAK || trend->rule == RULE_HELD;
}

const char *verdict_rule_name(verdict_rule rule)
{
    return rules[rule].name;
}

const char *trend_shape_name(trend_shape shape)
{
    static const char *const names[] = { "unknown",   "linear",   "late-onset", "accelerating",
                                         "staircase", "doubling", "at-limit",   "flat",
                                         "step",      "filled",   "settled",    "creeping",
                                         "rising",    "slowing",  "paused",     "noisy" };
    return names[shape];
}
