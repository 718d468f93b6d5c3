/* Alertmanager forgets its alerts when it restarts, so it has to be told again: of a firing alert
 * for as long as its run lasts, and of a withdrawal for a few minutes. */
#pragma once

#include "daemon/alerts/retry_queue.h"

#define REMINDER_PERIOD_S 60.0

typedef struct {
    json_t *message;
    double until_s;
} reminder;

typedef PL_LIST(reminder) reminders; /* empty when zeroed */

void reminders_note(reminders *list, json_t *message, double now_s);
void reminders_end_run(reminders *list, int64_t run_id);
/* Queues them, unless the receiver has yet to take what it was sent before. */
void reminders_repeat(reminders *list, retry_queue *q, double now_s);
void reminders_clear(reminders *list);
