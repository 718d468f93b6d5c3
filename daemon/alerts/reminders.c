#include "daemon/alerts/reminders.h"

#include <math.h>

#define WITHDRAWAL_REPEATED_S 300.0

static void forget(reminders *list, size_t position)
{
    json_decref(list->items[position].message);
    list->items[position] = PL_LAST(*list);
    list->count--;
}

void reminders_note(reminders *list, json_t *message, double now_s)
{
    for (size_t i = list->count; i--;)
        if (message_same_subject(list->items[i].message, message))
            forget(list, i);
    double until_s = message_is_resolved(message) ? now_s + WITHDRAWAL_REPEATED_S : INFINITY;
    if (message_run_id(message))
        PL_PUSH(*list, (reminder){ json_incref(message), until_s });
}

void reminders_end_run(reminders *list, int64_t run_id)
{
    for (size_t i = list->count; i--;)
        if (message_run_id(list->items[i].message) == run_id && isinf(list->items[i].until_s))
            forget(list, i);
}

void reminders_repeat(reminders *list, retry_queue *q, double now_s)
{
    for (size_t i = list->count; i--;)
        if (list->items[i].until_s < now_s)
            forget(list, i);
    if (!q->messages.count)
        PL_EACH (standing, *list)
            retry_queue_add(q, standing->message, now_s, false);
}

void reminders_clear(reminders *list)
{
    while (list->count)
        forget(list, 0);
    PL_CLEAR(*list);
}
