/* What a recording shows of the collected runtimes in its target. */
#pragma once

#include "report/findings/findings.h"
#include "report/stacks/garbage.h"

/* Empty when zeroed. */
typedef struct {
    const series_finding *live[PL_RUNTIMES];   /* if it decides for the runtime's memory */
    const series_finding *unseen[PL_RUNTIMES]; /* if some of its processes long went unseen */
    const series_finding *go_mapped;
    bool any_live;
    /* By stack; both NULL if there is no runtime. */
    pl_runtime *owners;
    bool *accounted; /* its owner's live heap decides in its place */
} managed_memory;

managed_memory managed_memory_of(const findings *found);
void managed_memory_clear(managed_memory *managed);

bool managed_accounts_for(const managed_memory *managed, uint32_t stack);
/* Takes the stacks that are accounted for out of a list, and says whether there were any. */
bool managed_remove_from(const managed_memory *managed, stack_list *stacks);
