/* From the evidence to a decision. docs/verdict.md explains the rules. */
#pragma once

#include "report/trend/evidence.h"

#define RULING_WINDOWS 5

typedef enum {
    /* leaks */
    RULED_STEADY,
    RULED_STAIRCASE,
    RULED_DOUBLING,
    RULED_RISING_TEETH,
    /* undecided */
    RULED_TOO_SHORT,
    RULED_MAY_GROW,
    RULED_MAY_PAUSE,
    RULED_STILL_SETTLING,
    RULED_JUST_TURNED,
    RULED_ONE_TOOTH,
    RULED_TOO_NOISY,
    /* bounded */
    RULED_FADING,
    RULED_SLIGHT, /* it grows, but by less than is worth reporting */
    RULED_LEVEL,
} ruling_kind;

/* Borrows from the views. */
typedef struct {
    ruling_kind kind;
    evidence windows[RULING_WINDOWS]; /* longest first */
    size_t count;
    const evidence *grounds; /* the window that decided; NULL if too short */
    double worth;            /* the least growth that counts */
    double over_flat;        /* the margin by which a leak must beat a flat line */
    double fine_rate;        /* of doubling or rising teeth, per unit of the fine track's x */
    double hidden_per_s;     /* the fastest growth that the recent readings leave room for */
} ruling;

void ruling_reach(const trend_input *input, const views *seen, ruling *r);
