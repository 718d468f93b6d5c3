/* What each level leaves behind, from the level in which the surviving blocks were born. */
#pragma once

#include "report/levels/fit.h"
#include "report/levels/levels.h"

/* For the input's stacks. Not fitted unless the profile has a figure for every kind. */
steps_fit births_fit(const levels_input *input, const level_steps *all);
