#include "report/trend/trend.h"

#include <math.h>

#include "report/stats/thresholds.h"
#include "report/trend/describe.h"

/* Sums of squares of anything larger would overflow. */
static bool is_sane(const pl_reading *reading)
{
    return fmax(fabs(reading->value), fabs(reading->time_s)) < 1e100 &&
           !isnan(reading->value + reading->time_s);
}

size_t trend_before_shutdown(const pl_reading *readings, size_t count)
{
    if (count <= FEWEST_SNAPSHOTS)
        return count;
    size_t top = count - 1;
    while (top + 1 > (1 - SMALL_SHARE) * count && readings[top].value <= readings[top - 1].value)
        top--;
    /* One of a few readings is often the lowest by chance. */
    double last = readings[count - 1].value * (count < FEWEST_READINGS ? 2 : 1);
    if (readings[top].value < readings[top - 1].value)
        return count;
    for (size_t i = count / 2; i <= top; i++)
        if (readings[i].value <= last)
            return count;
    return top + 1;
}

static bool passes_with_leak(const trend_input *input, const views *seen, double amount)
{
    views leaking = views_with_leak(seen, amount);
    decision d;
    rules_decide(input, &leaking, &d);
    PL_CLEAR(leaking.all);
    return trend_of_rule(d.rule).verdict == PL_BOUNDED;
}

/* The promise is tested, not derived: leaks of doubling size are planted in this very series until
 * two in a row keep it from passing. Returns the smaller one's size over the whole run. */
static double least_visible_leak(const trend_input *input, const views *seen, const decision *d)
{
    double least = fmax(fmax(d->least_growth, d->uncertain_rise), 1);
    for (double amount = least; amount <= 2 * least && isfinite(amount); amount *= 2)
        if (passes_with_leak(input, seen, amount))
            least = 2 * amount;
    return least;
}

static trend_result judge_readings(trend_input input)
{
    input.count = trend_before_shutdown(input.readings, input.count);
    views seen = views_take(&input);
    decision d;
    rules_decide(&input, &seen, &d);
    trend_result result = describe_decision(&d);
    if (result.verdict == PL_BOUNDED && input.wants_sensitivity)
        result.hidden_per_hour = least_visible_leak(&input, &seen, &d) * PL_HOUR_S / seen.span_s;
    PL_CLEAR(seen.all);
    return result;
}

/* A leak that has met the system's limit draws a plateau, so only the way there can tell. */
static trend_result judge_within_limit(trend_input input)
{
    trend_result whole = judge_readings(input);
    double pressed = (1 - SMALL_SHARE) * input.system_limit;
    if (whole.verdict == PL_LEAK || !input.count || pressed <= 0 ||
        input.readings[input.count - 1].value < pressed)
        return whole;
    for (input.count = 0; input.readings[input.count].value < pressed;)
        input.count++;
    trend_result approach = judge_readings(input);
    return approach.verdict == PL_LEAK ? trend_under_rule(&approach, RULE_MET_LIMIT)
                                       : trend_of_rule(RULE_AT_LIMIT);
}

trend_result trend_judge(const trend_input *input)
{
    size_t sane = 0;
    while (sane < input->count && is_sane(&input->readings[sane]))
        sane++;
    if (sane == input->count)
        return judge_within_limit(*input);
    PL_AUTO pl_readings kept = { 0 };
    for (size_t i = 0; i < input->count; i++)
        if (is_sane(&input->readings[i]))
            PL_PUSH(kept, input->readings[i]);
    trend_input rest = *input;
    rest.readings = kept.items;
    rest.count = kept.count;
    return judge_within_limit(rest);
}
