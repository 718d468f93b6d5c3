/* Leaks in workers that are replaced before they add up. */
#pragma once

#include "report/stacks/suspect.h"

/* Marks or adds, as contained, the stacks that grew steadily within each worker's life. One that
 * leaks in the tree as a whole is not contained. Sets `weighed`; no total's verdict depends on it.
 */
void workers_add_contained(const members *all, double warm_up_s, suspect_list *suspects);
