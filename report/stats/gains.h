/* The gains in consecutive slices of a run, and what their scatter allows us to say. */
#pragma once

#include <stddef.h>

enum { GAINS_MOST = 20 };

typedef struct {
    double rates[GAINS_MOST]; /* per unit of x */
    size_t count;
    double quantum; /* the rate that one more event in a slice would add */
} gains;

typedef struct {
    double mean, error;
    double early, late; /* the means of the two halves */
    double scatter;     /* of one slice about its half's mean */
} gains_summary;

/* Each needs two slices at least. */
gains_summary gains_summarise(const gains *g);
/* Half the 95% interval of the mean. */
double gains_margin(const gains *g);
/* The chance that gains around zero would be this evenly positive. */
double gains_p_value(const gains *g);
