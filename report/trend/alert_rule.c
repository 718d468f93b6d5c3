#include "report/trend/alert_rule.h"

/* How long a verdict must hold, as a share of the time observed. At the default patience, two
 * thirds of the run, an eighth of that time is a twelfth of the run. */
#define GROWTH_HOLD (1.0 / 8)
#define LIMIT_HOLD (1.0 / 32)
#define LEVEL_HOLD (1.0 / 16)

static bool has_held(const alert_rule *rule, const alert_look *look, double share)
{
    return look->last || look->time_s - rule->since_s >= share * look->elapsed_s;
}

alert_step alert_rule_look(alert_rule *rule, const alert_look *look)
{
    if (look->sees != rule->sees) {
        rule->sees = look->sees;
        rule->since_s = look->time_s;
    }
    bool firing = rule->growth_firing || rule->limit_firing;
    if (look->sees == ALERT_SEES_LEVEL && firing && has_held(rule, look, LEVEL_HOLD)) {
        rule->growth_firing = rule->limit_firing = false;
        return ALERT_WITHDRAW;
    }
    if (look->sees != ALERT_SEES_GROWTH)
        return ALERT_NOTHING;
    if (look->limit_near && !rule->limit_firing && has_held(rule, look, LIMIT_HOLD)) {
        rule->limit_firing = true;
        return ALERT_FIRE_LIMIT;
    }
    if (look->patience_over && !firing && has_held(rule, look, GROWTH_HOLD)) {
        rule->growth_firing = true;
        return ALERT_FIRE_GROWTH;
    }
    return ALERT_NOTHING;
}
