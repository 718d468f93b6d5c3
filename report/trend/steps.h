/* One-off steps, such as a subsystem that loads on first use. */
#pragma once

#include "report/trend/track.h"

/* Takes out one or two rises that dwarf every other change, and returns how many. The track has
 * at most TRACK_CLIMB_POINTS points. */
size_t steps_remove(track t);
