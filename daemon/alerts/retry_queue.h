/* The messages that wait for one receiver, and when each is tried. No clock, no network: times are
 * the caller's, in seconds. */
#pragma once

#include "daemon/alerts/message.h"

#define RETRY_QUEUE_LIMIT 1000

typedef struct {
    json_t *message;
    double queued_s, due_s;
    int failures;
    bool stored; /* it has a row in the outbox */
} pending_message;

/* Empty when zeroed. */
typedef struct {
    PL_LIST(pending_message) messages; /* oldest first */
    double quiet_until_s;              /* as the receiver asked */
    bool draining;
} retry_queue;

void retry_queue_add(retry_queue *q, json_t *message, double queued_s,
                     bool stored); /* adds a reference */
/* The position of the next to try, or -1; and when. A run's messages keep their order, but one that
 * keeps failing does not hold up those of other runs. */
int retry_queue_next(const retry_queue *q, double now_s, double *due_s);
void retry_queue_note_failure(retry_queue *q, size_t position, double now_s,
                              double requested_pause_s);
/* Shortens our own pauses from now on, since time is running out. */
void retry_queue_shorten_pauses(retry_queue *q, double now_s);
void retry_queue_remove(retry_queue *q, size_t position);
void retry_queue_clear(retry_queue *q);
