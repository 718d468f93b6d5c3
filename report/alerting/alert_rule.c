#include "report/alerting/alert_rule.h"

#include <math.h>

/* How long a verdict must hold, as a share of the time observed. By default the grace period ends
 * at two thirds of the run, so a leak is announced at three quarters. */
#define GROWTH_HOLD 0.11
#define LIMIT_HOLD (1.0 / 32)
#define LEVEL_HOLD (1.0 / 16)
/* A window of a day holds one swing of the load, whose ebb hides a leak for hours every day. */
#define ROLLING_LEVEL_HOLD 0.5

static bool has_held(double since_s, const alert_input *input, double share)
{
    return input->last || input->time_s - since_s >= share * input->elapsed_s;
}

alert_step alert_rule_evaluate(alert_rule *rule, const alert_input *input)
{
    if (input->condition != rule->condition) {
        rule->condition = input->condition;
        rule->since_s = input->time_s;
    }
    if (input->grace_over && !rule->grace_over) {
        rule->grace_over = true;
        rule->grace_ended_s = input->time_s;
    }
    bool firing = rule->growth_firing || rule->limit_firing;
    double level_hold = input->time_s > input->elapsed_s ? ROLLING_LEVEL_HOLD : LEVEL_HOLD;
    if (input->condition == CONDITION_LEVEL && firing &&
        has_held(rule->since_s, input, level_hold)) {
        rule->growth_firing = rule->limit_firing = false;
        return ALERT_WITHDRAW;
    }
    if (input->condition != CONDITION_GROWTH)
        return ALERT_NOTHING;
    if (input->limit_near && !rule->limit_firing && has_held(rule->since_s, input, LIMIT_HOLD)) {
        rule->limit_firing = true;
        return ALERT_FIRE_LIMIT;
    }
    if (input->grace_over && !firing &&
        has_held(fmax(rule->since_s, rule->grace_ended_s), input, GROWTH_HOLD)) {
        rule->growth_firing = true;
        return ALERT_FIRE_GROWTH;
    }
    return ALERT_NOTHING;
}
