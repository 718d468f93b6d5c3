/* One type for all that a stack holds: the one that most share, else a pattern such as
 * "file /tmp/save*.dat". Empty when zeroed. */
#pragma once

#include "probes/heap/catalog.h"

typedef struct {
    char *leader, *pattern;
    size_t lead, count;
} type_tally;

typedef PL_LIST(type_tally) stack_types; /* by stack */

void stack_types_add(stack_types *types, uint32_t stack, const char *type);
/* Gives the stacks their types, and empties the list. */
void stack_types_commit(stack_types *types, catalog *known);
