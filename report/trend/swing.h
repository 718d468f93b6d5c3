/* Slow, regular swings of load, such as day and night. */
#pragma once

#include "report/trend/track.h"

/* Subtracts the swing. If there is no clear one it returns false, and the points are of no use. */
bool swing_remove(track t);
