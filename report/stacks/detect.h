/* Detect: the verdict on each call stack that grew, from its own numbers. */
#pragma once

#include "report/stacks/suspect.h"

/* Sets `own` and `sure` of each. Of thousands that grew a little, only the largest are judged. */
suspect_list stacks_detect(members *all, double warm_up_s);
/* Whether the snapshots are enough for a stack to be called bounded. A recording's are hours apart,
 * but a live run has few only while it is warming up. */
bool stacks_have_enough_snapshots(const timeline *line);
