/* When a run that --extend has lengthened is judged again, and when it ends. No clock: times are
 * the caller's.
 *
 * To stop at the first look that happens to be decided would add up the errors of all looks. So
 * past the planned end a verdict must last until the run is twice as long: a leak can rest, or hide
 * behind the end of a warm-up. Going on also carries a cache past the floor, so a leak of held
 * blocks must last longer still. A run with cycles is as long as their number, so that a stall,
 * or the time that the looks take, confirms nothing. */
#pragma once

#include "store/model/run.h"

/* Not begun when zeroed. */
typedef struct {
    bool begun; /* the planned end has come */
    double until_s;
    size_t looks;
    pl_verdict latest;
    double latest_since; /* the run's length then */
} extension;

void extension_begin(extension *e, double now_s, double most_s);
/* Takes a look's verdict; cycles is 0 in a run without any. Returns the time to the next look or to
 * the end, or 0 to end now. */
double extension_note_look(extension *e, pl_verdict verdict, bool only_held, double now_s,
                           int32_t cycles);
bool extension_is_spent(const extension *e, double now_s);
