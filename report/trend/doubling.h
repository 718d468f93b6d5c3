/* A container that is only added to, and doubles whenever it is full. */
#pragma once

#include "report/trend/track.h"

/* The growth of its contents per unit of x, or 0 if the curve is not one of those. */
double doubling_rate(track t, double least_rise);
