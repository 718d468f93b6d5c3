#include "daemon/alerts/retry_queue.h"

#include <math.h>
#include <string.h>

#define FIRST_PAUSE_S 1.0
#define LONGEST_PAUSE_S 300.0
#define LONGEST_HURRIED_PAUSE_S 2.0
#define LONGEST_REQUESTED_PAUSE_S PL_HOUR_S

void backlog_add(backlog *b, json_t *message, double born_s, bool stored)
{
    double due_s = born_s;
    PL_EACH (earlier, b->parcels)
        if (message_run_id(earlier->message) == message_run_id(message))
            due_s = fmax(due_s, earlier->due_s);
    PL_PUSH(b->parcels, (parcel){ json_incref(message), born_s, due_s, 0, stored });
}

int backlog_next(const backlog *b, double now_s, double *due_s)
{
    int next = -1;
    *due_s = INFINITY;
    PL_EACH (p, b->parcels) {
        double ready_s = fmax(p->due_s, fmax(now_s, b->quiet_until_s));
        if (ready_s < *due_s) {
            *due_s = ready_s;
            next = (int)(p - b->parcels.items);
        }
    }
    return next;
}

void backlog_note_failure(backlog *b, size_t position, double now_s, double requested_pause_s)
{
    parcel *failed = &b->parcels.items[position];
    double due_s = now_s + fmin(ldexp(FIRST_PAUSE_S, failed->failures++),
                                b->hurried ? LONGEST_HURRIED_PAUSE_S : LONGEST_PAUSE_S);
    b->quiet_until_s = now_s + fmin(requested_pause_s, LONGEST_REQUESTED_PAUSE_S);
    PL_EACH (p, b->parcels)
        if (message_run_id(p->message) == message_run_id(failed->message))
            p->due_s = due_s;
}

void backlog_hurry(backlog *b, double now_s)
{
    b->hurried = true;
    PL_EACH (p, b->parcels)
        p->due_s = fmin(p->due_s, now_s + FIRST_PAUSE_S);
}

void backlog_remove(backlog *b, size_t position)
{
    parcel *gone = &b->parcels.items[position];
    json_decref(gone->message);
    memmove(gone, gone + 1, (--b->parcels.count - position) * sizeof *gone);
}

void backlog_clear(backlog *b)
{
    PL_EACH (p, b->parcels)
        json_decref(p->message);
    PL_CLEAR(b->parcels);
}
