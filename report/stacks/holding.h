/* What the mark of the live blocks says about a suspect's growth. */
#pragma once

#include "report/stacks/suspect.h"

/* Sums the marks of its stacks into the suspect, unless they cover too little of what it holds. */
void holding_gather(suspect *s, const pl_profile *profile);
/* Whether a few blocks of the stack that were born in the later half of the run are lost. */
bool holding_is_still_losing(const pl_recording *recording, const pl_marks *marks);
double holding_growth(const suspect *s); /* in bytes, as accounted */

typedef enum { HOLDING_UNKNOWN, HOLDING_HELD, HOLDING_LOST } holding;

holding holding_of(const pl_recording *recording, const suspect *s);
/* The largest of its paths on the side, held or lost, that has most of its bytes; or NULL. */
const pl_holder *holding_lead(const suspect *s);
/* Descriptors and threads cannot be marked. Those that outlive their kind stand in for the lost. */
bool holding_is_told_by_age(const char *heap);
