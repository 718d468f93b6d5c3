#include "report/trend/trend.h"

#include <math.h>
#include <stdio.h>

#include "report/trend/account.h"
#include "store/base/text.h"

enum { SHUTDOWN_PART = 25, SHUTDOWN_FALLS = 3 }; /* of the readings at most; steps down at least */

trend_result trend_unknown(void)
{
    return (trend_result){ .shape = "unknown",
                           .rate_per_hour = NAN,
                           .rate_low = NAN,
                           .rate_high = NAN,
                           .rate_per_cycle = NAN,
                           .onset_s = NAN,
                           .time_to_limit_s = NAN,
                           .warm_up_s = NAN,
                           .ceiling = NAN,
                           .ceiling_at_s = NAN,
                           .hidden_per_hour = NAN,
                           .wait_s = NAN };
}

pl_label trend_span(double span_s, const char *step_name)
{
    pl_label label = pl_duration(span_s);
    if (step_name)
        snprintf(label.text, sizeof label.text, "%.0f %.24s%s", span_s, step_name,
                 round(span_s) == 1 || pl_ends_with(step_name, "s") ? "" : "s");
    return label;
}

static pl_label hourly_rate(double per_hour, pl_unit unit, const char *step_name)
{
    pl_label label;
    snprintf(label.text, sizeof label.text, "%.14s/%.24s",
             pl_amount(step_name ? per_hour / PL_HOUR_S : per_hour, unit).text,
             step_name ? step_name : "h");
    return label;
}

pl_label trend_pace(double per_hour, double per_cycle, double span_s, pl_unit unit,
                    const char *step_name)
{
    if (step_name || span_s >= TREND_BRIEF_S)
        return hourly_rate(per_hour, unit, step_name);
    bool in_cycles = isfinite(per_cycle);
    pl_label label;
    snprintf(label.text, sizeof label.text, "%.24s%s",
             pl_amount(in_cycles ? per_cycle : per_hour / PL_HOUR_S, unit).text,
             in_cycles ? " a cycle" : "/s");
    return label;
}

/* Sums of squares of anything larger would overflow. */
static bool is_sane(const pl_reading *reading)
{
    return fabs(reading->value) < 1e100 && fabs(reading->time_s) < 1e100;
}

/* A recording may go on while its program shuts down: a brief slide at the very end, to below all
 * of the second half. Returns how many readings come before it. */
static size_t count_before_shutdown(const pl_reading *readings, size_t count)
{
    if (count < TREND_FEWEST_READINGS)
        return count;
    size_t top = count - 1, falls = 0;
    for (; top > count - count / SHUTDOWN_PART && readings[top].value <= readings[top - 1].value;
         top--)
        falls += readings[top].value < readings[top - 1].value;
    if (falls < SHUTDOWN_FALLS || readings[top].value <= readings[top - 1].value)
        return count;
    for (size_t i = count / 2; i < top; i++)
        if (readings[i].value <= readings[count - 1].value)
            return count;
    return top + 1;
}

static trend_result judge_sane(const trend_input *whole)
{
    trend_input running = *whole, *input = &running;
    running.count = count_before_shutdown(whole->readings, whole->count);
    views seen;
    ruling ruled;
    views_take(input, &seen);
    ruling_reach(input, &seen, &ruled);
    trend_result result = account_of(input, &seen, &ruled);
    PL_CLEAR(seen.all);
    return result;
}

trend_result trend_judge(const trend_input *input)
{
    size_t sane = 0;
    while (sane < input->count && is_sane(&input->readings[sane]))
        sane++;
    if (sane == input->count)
        return judge_sane(input);
    pl_readings kept = { 0 };
    for (size_t i = 0; i < input->count; i++)
        if (is_sane(&input->readings[i]))
            PL_PUSH(kept, input->readings[i]);
    trend_input rest = *input;
    rest.readings = kept.items;
    rest.count = kept.count;
    trend_result result = judge_sane(&rest);
    PL_CLEAR(kept);
    return result;
}
