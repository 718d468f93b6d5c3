#include "report/stats/sweep.h"

void sweep_column(double *matrix, size_t size, size_t k)
{
    double *row = matrix + k * size, pivot = row[k];
    for (size_t j = 0; j < size; j++)
        row[j] /= pivot;
    for (double *other = matrix; other < matrix + size * size; other += size) {
        if (other == row)
            continue;
        double factor = other[k];
        for (size_t j = 0; j < size; j++)
            other[j] -= factor * row[j];
        other[k] = -factor / pivot;
    }
    row[k] = 1 / pivot;
}
