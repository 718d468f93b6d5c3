/* One or two steps that dwarf every other change are events, and no part of the trend. */
#pragma once

#include "report/trend/track.h"

typedef struct {
    size_t count;
    double fallen; /* how much those that went down gave back */
} one_offs;

/* Closes them in place. The track has at most TRACK_CLIMB_POINTS. */
one_offs steps_remove(track t, bool downward_too);
