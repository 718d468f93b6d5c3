/* The messages that wait for one receiver, and when each is tried. No clock, no network: times are
 * the caller's, in seconds. */
#pragma once

#include "daemon/alerts/message.h"

#define BACKLOG_MOST 1000

typedef struct {
    json_t *message;
    double born_s, due_s;
    int failures;
    bool stored; /* it has a row in the outbox */
} parcel;

/* Empty when zeroed. */
typedef struct {
    PL_LIST(parcel) parcels; /* oldest first */
    double quiet_until_s;    /* as the receiver asked */
    bool hurried;
} backlog;

void backlog_add(backlog *b, json_t *message, double born_s, bool stored); /* adds a reference */
/* The position of the next to try, or -1; and when. A run's messages keep their order, but one that
 * keeps failing does not hold up those of other runs. */
int backlog_next(const backlog *b, double now_s, double *due_s);
void backlog_note_failure(backlog *b, size_t position, double now_s, double requested_pause_s);
/* Shortens our own pauses from now on, since time is running out. */
void backlog_hurry(backlog *b, double now_s);
void backlog_remove(backlog *b, size_t position);
void backlog_clear(backlog *b);
