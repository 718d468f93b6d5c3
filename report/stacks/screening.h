/* The first, cheap question to every call stack: has it grown, and how steadily? */
#pragma once

#include "report/stacks/steadiness.h"

typedef enum {
    GROWTH_NONE,   /* beyond its own swings */
    GROWTH_EARLY,  /* in the first half of the run alone */
    GROWTH_RECENT, /* in the second half too */
    GROWTH_STEADY,
} growth_class;

typedef struct {
    growth_class growth;
    double grown_bytes, late_bytes; /* the rise of its floor; its gain over the second half */
    bool falls;                     /* over the second half, and by far more than it swings */
    bool handful;                   /* it gained only a few blocks, and less than min_growth */
    bool keeps_old; /* blocks come and go, yet some that were born well after start-up stay */
    steadiness steady;
} screening;

screening screening_of(const stack_history *h, double min_growth);
