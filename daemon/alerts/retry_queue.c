#include "daemon/alerts/retry_queue.h"

#include <math.h>
#include <string.h>

#define FIRST_PAUSE_S 1.0
#define LONGEST_PAUSE_S 300.0
#define LONGEST_DRAINING_PAUSE_S 2.0
#define LONGEST_REQUESTED_PAUSE_S PL_HOUR_S

void retry_queue_add(retry_queue *q, json_t *message, double queued_s, bool stored)
{
    double due_s = queued_s;
    PL_EACH (earlier, q->messages)
        if (message_run_id(earlier->message) == message_run_id(message))
            due_s = fmax(due_s, earlier->due_s);
    PL_PUSH(q->messages, (pending_message){ json_incref(message), queued_s, due_s, 0, stored });
}

int retry_queue_next(const retry_queue *q, double now_s, double *due_s)
{
    int next = -1;
    *due_s = INFINITY;
    PL_EACH (p, q->messages) {
        double ready_s = fmax(p->due_s, fmax(now_s, q->quiet_until_s));
        if (ready_s < *due_s) {
            *due_s = ready_s;
            next = (int)(p - q->messages.items);
        }
    }
    return next;
}

void retry_queue_note_failure(retry_queue *q, size_t position, double now_s,
                              double requested_pause_s)
{
    pending_message *failed = &q->messages.items[position];
    double due_s = now_s + fmin(ldexp(FIRST_PAUSE_S, failed->failures++),
                                q->draining ? LONGEST_DRAINING_PAUSE_S : LONGEST_PAUSE_S);
    q->quiet_until_s = now_s + fmin(requested_pause_s, LONGEST_REQUESTED_PAUSE_S);
    PL_EACH (p, q->messages)
        if (message_run_id(p->message) == message_run_id(failed->message))
            p->due_s = due_s;
}

void retry_queue_shorten_pauses(retry_queue *q, double now_s)
{
    q->draining = true;
    PL_EACH (p, q->messages)
        p->due_s = fmin(p->due_s, now_s + FIRST_PAUSE_S);
}

void retry_queue_remove(retry_queue *q, size_t position)
{
    pending_message *gone = &q->messages.items[position];
    json_decref(gone->message);
    memmove(gone, gone + 1, (--q->messages.count - position) * sizeof *gone);
}

void retry_queue_clear(retry_queue *q)
{
    PL_EACH (p, q->messages)
        json_decref(p->message);
    PL_CLEAR(q->messages);
}
