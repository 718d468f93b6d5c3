#include "daemon/alerts/dispatcher.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "daemon/alerts/attempt.h"
#include "daemon/alerts/payloads.h"
#include "daemon/alerts/reminders.h"
#include "store/sqlite/outbox.h"

#define ADOPTION_POLL_S 0.05

/* One receiver, which gets one message at a time. */
typedef struct {
    dispatcher *dispatcher;
    receiver to;
    retry_queue queue;
    reminders reminders;
    attempt *attempt; /* or NULL */
    size_t position;  /* of its message in the queue */
    bool wanted, gone;
} route;

struct dispatcher {
    uv_timer_t timer;
    logger log;
    store_writer *writer;
    store_outbox *outbox; /* NULL until there is a receiver */
    transfers *network;
    PL_LIST(route *) routes;
    double next_round_s; /* of adoption and reminders */
    double deadline_s;   /* INFINITY until it drains */
    bool adopting, closed;
};

static void on_timer(uv_timer_t *timer);

static double now_s(const dispatcher *d)
{
    return (double)uv_now(d->timer.loop) / 1000;
}

static void wake_in(dispatcher *d, double wait_s)
{
    uv_timer_start(&d->timer, on_timer, (uint64_t)fmax(1, ceil(1000 * wait_s)), 0);
}

static route *find_route(const dispatcher *d, const char *key)
{
    PL_EACH (r, d->routes)
        if (!strcmp((*r)->to.key, key))
            return *r;
    return NULL;
}

static void remove_message(route *r, size_t position)
{
    const pending_message *p = &r->queue.messages.items[position];
    if (p->stored)
        store_outbox_remove(r->dispatcher->outbox, member_text(p->message, "id"), r->to.key);
    retry_queue_remove(&r->queue, position);
}

static void give_up(route *r, size_t position, const char *cause)
{
    log_printf(r->dispatcher->log, "%s: gave up on \"%s\": %s", r->to.label,
               member_text(r->queue.messages.items[position].message, "title"), cause);
    remove_message(r, position);
}

static void give_up_all(route *r, const char *cause)
{
    while (r->queue.messages.count)
        give_up(r, 0, cause);
    reminders_clear(&r->reminders);
}

static void note_failure(route *r, const attempt_result *result)
{
    dispatcher *d = r->dispatcher;
    const pending_message *p = &r->queue.messages.items[r->position];
    if (now_s(d) - p->queued_s > OUTBOX_KEEPS_S) {
        give_up(r, r->position, result->cause);
        return;
    }
    if (!p->failures)
        log_printf(d->log, "%s: cannot deliver \"%s\" yet: %s", r->to.label,
                   member_text(p->message, "title"), result->cause);
    if (p->stored)
        store_outbox_note_failure(d->outbox, member_text(p->message, "id"), r->to.key,
                                  result->cause);
    retry_queue_note_failure(&r->queue, r->position, now_s(d), result->retry_after_s);
}

static void on_attempted(void *context, const attempt_result *result)
{
    route *r = context;
    const pending_message *p = &r->queue.messages.items[r->position];
    uv_update_time(r->dispatcher->timer.loop); /* a pause counts from the answer */
    r->attempt = NULL;
    r->gone = result->outcome == ATTEMPT_GONE;
    if (result->outcome == ATTEMPT_DELIVERED) {
        if (p->failures)
            log_printf(r->dispatcher->log, "%s: delivered \"%s\" at try %d", r->to.label,
                       member_text(p->message, "title"), p->failures + 1);
        remove_message(r, r->position);
    } else if (result->outcome == ATTEMPT_FAILED) {
        note_failure(r, result);
    } else {
        give_up(r, r->position, result->cause);
    }
    wake_in(r->dispatcher, 0);
}

/* Returns when the route next needs attention. */
static double advance_route(route *r)
{
    dispatcher *d = r->dispatcher;
    if (r->attempt)
        return INFINITY;
    if (r->gone)
        give_up_all(r, "the webhook no longer exists");
    while (r->queue.messages.count > RETRY_QUEUE_LIMIT)
        give_up(r, 0, "too many are waiting");
    double due_s;
    int next = retry_queue_next(&r->queue, now_s(d), &due_s);
    if (due_s > now_s(d))
        return due_s;
    r->position = (size_t)next;
    r->attempt =
        attempt_start(d->network, &r->to, r->queue.messages.items[next].message, on_attempted, r);
    return INFINITY;
}

static void take_adopted(dispatcher *d)
{
    outbox_rows rows;
    if (!store_outbox_take_adopted(d->outbox, &rows))
        return;
    d->adopting = false;
    PL_EACH (row, rows) {
        route *r = find_route(d, row->receiver);
        json_t *message = json_loads(row->body, 0, NULL);
        double age_s = fmax(0, (double)time(NULL) - row->created_at);
        if (r && message)
            retry_queue_add(&r->queue, message, now_s(d) - age_s, true);
        json_decref(message);
    }
    outbox_rows_clear(&rows);
}

static void begin_round(dispatcher *d)
{
    PL_AUTO_OF(pl_strings) keys = { 0 };
    PL_EACH (r, d->routes) {
        pl_strings_add(&keys, (*r)->to.key);
        reminders_repeat(&(*r)->reminders, &(*r)->queue, now_s(d));
    }
    store_outbox_adopt(d->outbox, &keys, (double)time(NULL));
    d->adopting = true;
    d->next_round_s = now_s(d) + REMINDER_PERIOD_S;
}

static void stop_trying(route *r)
{
    if (r->attempt)
        r->attempt->cancel(r->attempt);
    r->attempt = NULL;
}

static void leave_loop(dispatcher *d)
{
    PL_EACH (r, d->routes) {
        stop_trying(*r);
        size_t stored = 0;
        PL_EACH (p, (*r)->queue.messages)
            stored += p->stored;
        if (stored)
            log_printf(d->log, "%s: %zu left in the outbox, for the next run with this receiver",
                       (*r)->to.label, stored);
    }
    d->closed = true;
    transfers_close(d->network);
    uv_close((uv_handle_t *)&d->timer, NULL);
}

static void on_timer(uv_timer_t *timer)
{
    dispatcher *d = timer->data;
    if (d->adopting)
        take_adopted(d);
    if (!d->adopting && now_s(d) >= d->next_round_s)
        begin_round(d);
    bool done = isfinite(d->deadline_s) && !d->adopting && !dispatcher_waiting(d);
    if (done || now_s(d) >= d->deadline_s) {
        leave_loop(d);
        return;
    }
    double next_s = fmin(d->deadline_s, d->adopting ? now_s(d) + ADOPTION_POLL_S : d->next_round_s);
    PL_EACH (r, d->routes)
        next_s = fmin(next_s, advance_route(*r));
    if (isfinite(d->deadline_s) && !dispatcher_waiting(d))
        next_s = fmin(next_s, now_s(d) + ADOPTION_POLL_S);
    if (isfinite(next_s))
        wake_in(d, next_s - now_s(d));
}

dispatcher *dispatcher_open(uv_loop_t *loop, store_writer *writer, logger log)
{
    dispatcher *d = PL_NEW(dispatcher);
    *d = (dispatcher){ .timer.data = d,
                       .log = log,
                       .writer = writer,
                       .network = transfers_open(loop),
                       .next_round_s = INFINITY,
                       .deadline_s = INFINITY };
    uv_timer_init(loop, &d->timer);
    return d;
}

static void free_route(route *r)
{
    receiver_clear(&r->to);
    retry_queue_clear(&r->queue);
    reminders_clear(&r->reminders);
    free(r);
}

/* Takes the receiver, whose password may be newer than the route's. */
static void want_route(dispatcher *d, receiver *to)
{
    route *r = find_route(d, to->key);
    if (!r) {
        r = PL_NEW(route);
        r->dispatcher = d;
        PL_PUSH(d->routes, r);
    }
    receiver_clear(&r->to);
    r->to = *to;
    r->wanted = true;
    r->gone = false;
    *to = (receiver){ 0 };
}

void dispatcher_set_receivers(dispatcher *d, const alert_settings *const *settings, size_t count)
{
    PL_EACH (r, d->routes)
        (*r)->wanted = false;
    for (size_t i = 0; i < count; i++) {
        receiver_list receivers = receivers_of(settings[i]);
        PL_EACH (to, receivers)
            want_route(d, to);
        receivers_clear(&receivers);
    }
    for (size_t i = d->routes.count; i--;) {
        route *r = d->routes.items[i];
        if (r->wanted)
            continue;
        stop_trying(r);
        give_up_all(r, "it is no longer a receiver");
        free_route(r);
        d->routes.items[i] = d->routes.items[--d->routes.count];
    }
    if (!d->routes.count)
        return;
    if (!d->outbox)
        d->outbox = store_outbox_open(d->writer);
    d->next_round_s = now_s(d);
    wake_in(d, 0);
}

static void enqueue(route *r, json_t *message)
{
    dispatcher *d = r->dispatcher;
    if (r->to.kind == RECEIVER_ALERTMANAGER) {
        if (message_is(message, "digest"))
            return;
        reminders_note(&r->reminders, message, now_s(d));
    }
    outbox_row row = { (char *)member_text(message, "id"), r->to.key, payload_plain(message),
                       (double)time(NULL) };
    store_outbox_add(d->outbox, &row);
    free(row.body);
    retry_queue_add(&r->queue, message, now_s(d), true);
    wake_in(d, 0);
}

void dispatcher_send(dispatcher *d, const alert_settings *to, json_t *message)
{
    receiver_list receivers = receivers_of(to);
    PL_EACH (named, receivers) {
        route *r = find_route(d, named->key);
        if (r)
            enqueue(r, message);
    }
    receivers_clear(&receivers);
    json_decref(message);
}

void dispatcher_end_run(dispatcher *d, int64_t run_id)
{
    PL_EACH (r, d->routes)
        reminders_end_run(&(*r)->reminders, run_id);
}

size_t dispatcher_waiting(const dispatcher *d)
{
    size_t count = 0;
    PL_EACH (r, d->routes)
        count += (*r)->queue.messages.count;
    return count;
}

void dispatcher_drain(dispatcher *d, double wait_s)
{
    if (d->closed)
        return;
    d->deadline_s = fmin(d->deadline_s, now_s(d) + wait_s);
    PL_EACH (r, d->routes)
        retry_queue_shorten_pauses(&(*r)->queue, now_s(d));
    wake_in(d, 0);
}

void dispatcher_free(dispatcher *d)
{
    PL_EACH (r, d->routes)
        free_route(*r);
    if (d->outbox)
        store_outbox_close(d->outbox);
    free(d->routes.items);
    free(d);
}
