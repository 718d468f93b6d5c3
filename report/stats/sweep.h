/* Least squares from the normal equations. */
#pragma once

#include <stddef.h>

/* Goodnight's sweep of column k, in a square matrix of the columns' products that has y as its last
 * row and column. Once all but y are swept, it holds their inverse, the coefficients in its last
 * column, and the residual sum of squares in its corner. */
void sweep_column(double *matrix, size_t size, size_t k);
