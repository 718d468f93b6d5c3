/* What holds a suspect's blocks, in words. The caller frees the strings. */
#pragma once

#include "report/stacks/suspect.h"

/* "held by g_registry.all", or NULL as for the next. */
char *wording_holder(const suspect *s);
/* "Decal objects, held by g_registry.all, made in Level::load() (level.cpp:17)", for the headline.
 * NULL if neither a holder nor a cycle is known. */
char *wording_holding(const suspect *s);
/* A sentence for the lost share, and one for each leading path. */
pl_strings wording_holders(const suspect *s);
/* "f (3 KiB), g (1 KiB) and 2 more" */
char *wording_shares(const suspect_shares *shares, pl_unit unit);
