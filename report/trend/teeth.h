/* Swings so long that a run holds only a few, too few for a line through their troughs. */
#pragma once

#include "report/trend/track.h"

/* If one swing repeats, each time higher by the same amount: that gain per unit of x; else 0. */
double teeth_gain(track t, double least_rise);
/* Whether it rose straight for about half of the run, fell once, and rose again. */
bool teeth_only_one(track t, double least_rise);
