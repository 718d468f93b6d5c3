/* Sawtooths whose teeth are so few that their troughs make no curve. */
#pragma once

#include "report/stats/curve.h"

/* What it gains per unit of x, if each tooth repeats the one before at a higher level; else 0. */
double sawtooth_rate(curve c, double least_rise);
/* It rises steadily to the end, but for a few sudden falls whose last two end apart. */
bool sawtooth_is_unproven(curve c, double least_rise);
