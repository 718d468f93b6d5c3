/* Which rule holds for a series. */
#pragma once

#include "report/trend/result.h"
#include "report/trend/window.h"

#define RULES_WINDOWS 5

/* Borrows from the input and the views. */
typedef struct {
    const trend_input *input;
    const views *seen;
    trend_window windows[RULES_WINDOWS]; /* longest first */
    size_t count;
    double least_growth;   /* that counts, if it is steady */
    double least_step;     /* the same for growth in a few steps */
    double uncertain_rise; /* over the whole run: what the recent readings leave room for */
    bool high_water;       /* some stretch of such a curve looks straight by chance */
    verdict_rule rule;
    const trend_window *grounds; /* the window that decided, or the middle one */
    double rise, rise_from_s;    /* the growth that the rule saw */
    double fine_rate;            /* of a doubling or a sawtooth, per unit of the fine curve's x */
} decision;

void rules_decide(const trend_input *input, const views *seen, decision *d);
