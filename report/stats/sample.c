#include "report/stats/sample.h"

#include <math.h>
#include <stdbool.h>

enum { NORMAL_DOF = 200 }; /* from here on, more degrees of freedom hardly change t */

double sample_mean(const double *values, size_t count)
{
    double sum = 0; /* above the first, so that equal values give exactly that value */
    for (size_t i = 0; i < count; i++)
        sum += values[i] - values[0];
    return values[0] + sum / (double)count;
}

double sample_squares(const double *values, size_t count)
{
    double mean = sample_mean(values, count), sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (values[i] - mean) * (values[i] - mean);
    return sum;
}

/* Quickselect. */
double sample_median(double *values, size_t count)
{
    ptrdiff_t low = 0, high = (ptrdiff_t)count - 1, middle = high / 2;
    while (low < high) {
        double pivot = values[middle];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot)
                left++;
            while (values[right] > pivot)
                right--;
            if (left <= right) {
                double swapped = values[left];
                values[left++] = values[right];
                values[right--] = swapped;
            }
        }
        if (right < middle)
            low = left;
        if (left > middle)
            high = right;
    }
    return values[middle];
}

/* The finite series for whole degrees of freedom: Abramowitz and Stegun, 26.7.3 and 26.7.4. */
double student_tail(double t, size_t dof)
{
    dof = dof > NORMAL_DOF ? NORMAL_DOF : dof;
    double angle = atan(t / sqrt((double)dof)), cosine = cos(angle);
    bool odd = dof % 2;
    double term = odd ? cosine : 1, sum = 0;
    for (size_t k = 2 + odd; k <= dof; k += 2) {
        sum += term;
        term *= cosine * cosine * (double)(k - 1) / (double)k;
    }
    double within = odd ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
    return fmax((1 - within) / 2, 0);
}

/* Bisects the angle whose tangent is t, which has a finite range. */
double student_quantile(double z, size_t dof)
{
    double tail = erfc(z / M_SQRT2) / 2, angle = M_PI_4;
    for (double step = angle / 2; step > 1e-9; step /= 2)
        angle += student_tail(tan(angle), dof ? dof : 1) > tail ? step : -step;
    return tan(angle);
}
