/* Account, among call stacks: growth that is only memory changing hands. */
#pragma once

#include "report/stacks/suspect.h"

typedef enum {
    HANDOVER_NONE,
    HANDOVER_PARTLY, /* others gave up about as much, but it may as well be leaking as they shrink
                      */
    HANDOVER_WHOLE,  /* others gave up as many bytes in as many blocks, at every snapshot */
} handover;

/* `suspects` are all of the run's, among them this one, which is not bounded. */
handover exchange_handover(const members *all, const suspect_list *suspects, const suspect *s);
