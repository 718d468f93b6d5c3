/* Growth and limit alerts: the alert rule applied to repeated evaluations of a run. */
#pragma once

#include "report/findings/findings.h"

/* The default of --alert-after for a run that has no planned end. */
#define ALERTING_OPEN_ENDED_AFTER_S (6 * PL_HOUR_S)

typedef struct alerting alerting;

/* ends_in_mark: what holds the blocks will be found when the run ends. */
alerting *alerting_new(bool ends_in_mark);
/* Evaluates the rule once, and appends the alerts that fire or are withdrawn by it. The evaluation
 * is dated run.duration_s. Take one more when run.end is no longer `running`: that one waits for
 * nothing. */
void alerting_evaluate(alerting *state, const findings *found, pl_alerts *alerts);
/* When the rule next wants to be evaluated, as a time of the run. */
double alerting_next_evaluation_s(const alerting *state, const pl_run *run);
void alerting_free(alerting *state);

/* Replaces the recording's alerts with those that a live run would have raised. */
bool alerting_replay(pl_recording *recording, pl_error *err);
