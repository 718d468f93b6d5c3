/* The function to name for a leak whose parts are made in several. */
#pragma once

#include "report/stacks/groups.h"

/* The innermost named function beneath which most of the stacks' bytes are made, with those stacks;
 * unless it is one that much else goes through too, such as the main loop. Then it has no stacks.
 */
stack_group common_site_find(const timeline *line, stack_list stacks);
