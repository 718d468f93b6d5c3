/* Plain statistics of a list of numbers, and Student's t. */
#pragma once

#include <stddef.h>

double sample_mean(const double *values, size_t count);
/* The sum of squared differences from the mean. */
double sample_squares(const double *values, size_t count);
/* Reorders the values, of which there is at least one. Of an even number it takes the lower. */
double sample_median(double *values, size_t count);

/* The chance that Student's t exceeds this. */
double student_tail(double t, size_t dof);
/* The t that is exceeded as seldom as the normal distribution exceeds z. */
double student_quantile(double z, size_t dof);
