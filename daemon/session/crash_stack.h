/* The call stacks of a run's crashes, in words. */
#pragma once

#include "store/model/profile.h"

/* A worker may crash in one place all night, and is looked up once. Empty when zeroed. */
typedef struct {
    pl_index keys;
    pl_strings texts;
} crash_stacks;

/* A frame on each line, which `known` keeps; or NULL. It waits for the symbols. */
const char *crash_stack_text(crash_stacks *known, pl_profile *stack);
void crash_stacks_clear(crash_stacks *known);
void crash_stack_free(pl_profile *stack); /* accepts NULL */
