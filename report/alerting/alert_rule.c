#include "report/alerting/alert_rule.h"

#include <math.h>

/* How long a verdict must hold, as a share of the time observed. By default patience ends at two
 * thirds of the run, so a leak is announced at three quarters. */
#define GROWTH_HOLD 0.11
#define LIMIT_HOLD (1.0 / 32)
#define LEVEL_HOLD (1.0 / 16)
/* A window of a day holds one swing of the load, whose ebb hides a leak for hours every day. */
#define ROLLING_LEVEL_HOLD 0.5

static bool has_held(double since_s, const alert_look *look, double share)
{
    return look->last || look->time_s - since_s >= share * look->elapsed_s;
}

alert_step alert_rule_look(alert_rule *rule, const alert_look *look)
{
    if (look->sees != rule->sees) {
        rule->sees = look->sees;
        rule->since_s = look->time_s;
    }
    if (look->patience_over && !rule->patience_over) {
        rule->patience_over = true;
        rule->patient_until_s = look->time_s;
    }
    bool firing = rule->growth_firing || rule->limit_firing;
    double level_hold = look->time_s > look->elapsed_s ? ROLLING_LEVEL_HOLD : LEVEL_HOLD;
    if (look->sees == ALERT_SEES_LEVEL && firing && has_held(rule->since_s, look, level_hold)) {
        rule->growth_firing = rule->limit_firing = false;
        return ALERT_WITHDRAW;
    }
    if (look->sees != ALERT_SEES_GROWTH)
        return ALERT_NOTHING;
    if (look->limit_near && !rule->limit_firing && has_held(rule->since_s, look, LIMIT_HOLD)) {
        rule->limit_firing = true;
        return ALERT_FIRE_LIMIT;
    }
    if (look->patience_over && !firing &&
        has_held(fmax(rule->since_s, rule->patient_until_s), look, GROWTH_HOLD)) {
        rule->growth_firing = true;
        return ALERT_FIRE_GROWTH;
    }
    return ALERT_NOTHING;
}
