/* The function to name for a leak whose parts are made in several. */
#pragma once

#include "report/stacks/groups.h"

/* The innermost named function beneath which most of the stacks' bytes are made, or a caller that
 * makes much of the rest too, with those stacks. It is none that much else goes through, such as
 * the main loop. If there is no such function, it has no stacks. */
stack_group common_site_find(const timeline *line, stack_list stacks);
