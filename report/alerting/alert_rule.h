/* When repeated looks at a run are worth waking somebody for. A pure state machine. */
#pragma once

#include <stdbool.h>

typedef enum { ALERT_SEES_LEVEL, ALERT_SEES_DOUBT, ALERT_SEES_GROWTH } alert_sight;

typedef struct {
    double elapsed_s; /* how long the run has been judged for: its age, or its rolling window */
    double time_s;
    alert_sight sees;
    bool patience_over; /* a cache has had the time to fill that it is allowed */
    bool limit_near;
    bool last; /* the run is over, so there is nothing to wait for */
} alert_look;

/* Quiet when zeroed. */
typedef struct {
    alert_sight sees;
    double since_s; /* when it first saw that, without a break */
    bool patience_over;
    double patient_until_s;
    bool growth_firing, limit_firing;
} alert_rule;

typedef enum {
    ALERT_NOTHING,
    ALERT_FIRE_GROWTH,
    ALERT_FIRE_LIMIT,
    ALERT_WITHDRAW, /* whatever was firing */
} alert_step;

alert_step alert_rule_look(alert_rule *rule, const alert_look *look);
