/* When repeated evaluations of a run are worth waking somebody for. A pure state machine. */
#pragma once

#include <stdbool.h>

typedef enum { CONDITION_LEVEL, CONDITION_DOUBT, CONDITION_GROWTH } alert_condition;

typedef struct {
    double elapsed_s; /* how long the run has been judged for: its age, or its rolling window */
    double time_s;
    alert_condition condition;
    bool grace_over; /* a cache has had the time to fill that it is allowed */
    bool limit_near;
    bool last; /* the run is over, so there is nothing to wait for */
} alert_input;

/* Quiet when zeroed. */
typedef struct {
    alert_condition condition;
    double since_s; /* when it first held, without a break */
    bool grace_over;
    double grace_ended_s;
    bool growth_firing, limit_firing;
} alert_rule;

typedef enum {
    ALERT_NOTHING,
    ALERT_FIRE_GROWTH,
    ALERT_FIRE_LIMIT,
    ALERT_WITHDRAW, /* whatever was firing */
} alert_step;

alert_step alert_rule_evaluate(alert_rule *rule, const alert_input *input);
