#include "daemon/session/extension.h"

#include <math.h>

#define LOOK_SPACING 0.25 /* of the run so far: about what a verdict's shortest window covers */
#define LASTING_FACTOR 2  /* by which the run grows while a verdict lasts */
#define HELD_FACTOR 3
#define TIMER_SLACK_S 0.005

void extension_begin(extension *e, double now_s, double most_s)
{
    *e = (extension){ .begun = true, .until_s = now_s + most_s };
}

double extension_note_look(extension *e, pl_verdict verdict, bool only_held, double now_s,
                           int32_t cycles)
{
    double length = cycles ? cycles : now_s;
    e->latest_since = e->looks && verdict == e->latest ? e->latest_since : length;
    e->latest = verdict;
    double needed = e->latest_since * (!e->looks ? 1 : only_held ? HELD_FACTOR : LASTING_FACTOR);
    double left_s = e->until_s - now_s;
    if (verdict != PL_UNDECIDED)
        left_s = fmin(left_s, (needed - length) * now_s / length);
    e->looks++;
    return left_s <= TIMER_SLACK_S ? 0 : fmin(LOOK_SPACING * now_s, left_s);
}

bool extension_is_spent(const extension *e, double now_s)
{
    return e->begun && now_s >= e->until_s - TIMER_SLACK_S;
}
