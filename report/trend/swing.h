/* Slow, regular swings of load, such as day and night. */
#pragma once

#include "report/trend/track.h"

/* Subtracts the swing, if there clearly is one. */
bool swing_remove(track t);
