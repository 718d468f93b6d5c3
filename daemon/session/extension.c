#include "daemon/session/extension.h"

#include <math.h>

#define LOOK_SPACING 0.25 /* of the run so far: about what a verdict's shortest window covers */
#define HELD_FACTOR 3     /* by which the run grows meanwhile */
#define TIMER_SLACK_S 0.005

void extension_begin(extension *e, double now_s, double most_s)
{
    *e = (extension){ .begun = true, .until_s = now_s + most_s };
}

double extension_note_look(extension *e, pl_verdict verdict, bool only_held, double now_s)
{
    bool agrees = e->looks && verdict == e->latest;
    e->latest_since_s = agrees ? e->latest_since_s : now_s;
    bool lasted = agrees && (!only_held || now_s >= HELD_FACTOR * e->latest_since_s);
    bool settled = verdict != PL_UNDECIDED && (!e->looks || lasted);
    e->looks++;
    e->latest = verdict;
    return settled || extension_is_spent(e, now_s) ? 0
                                                   : fmin(LOOK_SPACING * now_s, e->until_s - now_s);
}

bool extension_is_spent(const extension *e, double now_s)
{
    return e->begun && now_s >= e->until_s - TIMER_SLACK_S;
}
