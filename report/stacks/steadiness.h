/* Whether what a call stack holds grows steadily. It is cheap enough to ask of every stack. */
#pragma once

#include "report/stacks/history.h"
#include "report/stats/gains.h"

typedef struct {
    double p_value;           /* that a bounded stack would look like this; 1 if it is not steady */
    bool by_survivors;        /* the blocks' ages are part of the evidence */
    double rate, rate_margin; /* bytes from position 0 to 1, and half its 95% interval */
    double rate_from;         /* the rate was measured from here on */
    double onset;
} steadiness;

/* From GAINS_MOST snapshots or more, in slices of the run; from fewer, interval by interval. */
steadiness steadiness_of_slices(const stack_history *h);
steadiness steadiness_of_intervals(const stack_history *h);

/* The least that the stack held in each of some equal parts of the run. */
curve history_floor(const stack_history *h, curve_point out[GAINS_MOST]);
