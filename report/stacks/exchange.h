/* Account, among the call stacks of one heap: growth that is only memory changing hands, or the
 * wandering of a population whose members come and go. */
#pragma once

#include "report/stacks/suspect.h"

typedef enum {
    HANDOVER_NONE,
    HANDOVER_PARTLY, /* others gave up as many bytes, or as many blocks and more bytes */
    HANDOVER_WHOLE,  /* others gave up as many bytes in as many blocks, at every snapshot */
} handover;

/* `suspects` are all of the run's, among them this one, which is not bounded. */
handover exchange_handover(const members *all, const suspect_list *suspects, const suspect *s);

/* Those of the stacks that hold many blocks and renew them. The caller clears the list. */
stack_list exchange_populations(const timeline *line, stack_list stacks);
/* How far the sum of such stacks can rise by chance: as far as so many blocks of such sizes allow,
 * and no further than it has fallen since their number was complete; plus what it took until then,
 * if that was in the first half of the run. Sets *rise to what it did rise, since from_s. */
double exchange_wander(const timeline *line, stack_list populations, double from_s, double *rise);
