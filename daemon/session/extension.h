/* When a run that --extend has lengthened is judged again, and when it ends. No clock: times are
 * the caller's.
 *
 * To stop at the first look that happens to be decided would add up the errors of all looks. So
 * past the planned end a verdict must last until the run is twice as long: a leak can rest, or hide
 * behind the end of a warm-up. Going on also carries a cache past the floor, so a leak of held
 * blocks must last longer still. */
#pragma once

#include "store/model/run.h"

/* Not begun when zeroed. */
typedef struct {
    bool begun; /* the planned end has come */
    double until_s;
    size_t looks;
    pl_verdict latest;
    double latest_since_s;
} extension;

void extension_begin(extension *e, double now_s, double most_s);
/* Takes a look's verdict. Returns the time to the next look or to the end, or 0 to end now. */
double extension_note_look(extension *e, pl_verdict verdict, bool only_held, double now_s);
bool extension_is_spent(const extension *e, double now_s);
