/* A slow, regular swing of the load, such as day and night. */
#pragma once

#include "report/stats/curve.h"

/* Takes it out in place. False if there is none, and the curve is then of no further use. */
bool seasonality_remove(curve c);
