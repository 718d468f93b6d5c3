/* A stack's gains in consecutive slices of a run, and what their scatter allows us to say. */
#pragma once

#include "report/stacks/survival.h"

enum { GAINS_MAX = SURVIVAL_MANY_SNAPSHOTS };
enum { SURVIVAL_CONTAINER_BLOCKS = 8 }; /* up to this many may be buffers that grow in size */

typedef struct {
    double rates[GAINS_MAX]; /* per unit of position */
    size_t count;
    double grain; /* the rate that one more block in a slice would add */
} gains;

typedef struct {
    double mean, error;
    double early, late; /* the means of the two halves */
    double scatter;     /* of one slice about its half's mean */
    double late_scatter;
} gains_summary;

/* There must be at least two. */
gains_summary gains_summarise(const gains *g);

/* The chance of Student's t exceeding this. */
double gains_chance(double t, size_t degrees);
/* Half the 95% interval of the mean. */
double gains_margin(const gains *g);

/* What the points from first on grow by at the least, when they do grow: one block, or one step of
 * a container or of a sampler. 0 if that is too fine to see. */
double gains_grain(const survival_input *input, size_t first);

/* The rule for a handful of snapshots. It sets the fields for steady growth, if it finds that. */
bool survival_steady_in_few(const survival_input *input, survival_result *result);
