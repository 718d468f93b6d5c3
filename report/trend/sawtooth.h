/* Sawtooths whose teeth are so few that their troughs make no curve. */
#pragma once

#include "report/stats/curve.h"

/* What it gains per unit of x, if each tooth repeats the one before at a higher level; else 0. */
double sawtooth_rate(curve c, double least_rise);
/* It rose steadily for much of the run, fell once, and has not come to rest since. */
bool sawtooth_fell_once(curve c, double least_rise);
