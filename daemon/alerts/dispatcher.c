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
    courier *courier;
    receiver to;
    backlog backlog;
    reminders reminders;
    attempt *attempt; /* or NULL */
    size_t position;  /* of its parcel */
    bool wanted, gone;
} route;

struct courier {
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

static double now_s(const courier *c)
{
    return (double)uv_now(c->timer.loop) / 1000;
}

static void wake_in(courier *c, double wait_s)
{
    uv_timer_start(&c->timer, on_timer, (uint64_t)fmax(1, ceil(1000 * wait_s)), 0);
}

static route *find_route(const courier *c, const char *key)
{
    PL_EACH (r, c->routes)
        if (!strcmp((*r)->to.key, key))
            return *r;
    return NULL;
}

static void remove_parcel(route *r, size_t position)
{
    const parcel *p = &r->backlog.parcels.items[position];
    if (p->stored)
        store_outbox_remove(r->courier->outbox, member_text(p->message, "id"), r->to.key);
    backlog_remove(&r->backlog, position);
}

static void give_up(route *r, size_t position, const char *cause)
{
    log_say(r->courier->log, "%s: gave up on \"%s\": %s", r->to.label,
            member_text(r->backlog.parcels.items[position].message, "title"), cause);
    remove_parcel(r, position);
}

static void give_up_all(route *r, const char *cause)
{
    while (r->backlog.parcels.count)
        give_up(r, 0, cause);
    reminders_clear(&r->reminders);
}

static void note_failure(route *r, const attempt_result *result)
{
    courier *c = r->courier;
    const parcel *p = &r->backlog.parcels.items[r->position];
    if (now_s(c) - p->born_s > OUTBOX_KEEPS_S) {
        give_up(r, r->position, result->cause);
        return;
    }
    if (!p->failures)
        log_say(c->log, "%s: cannot deliver \"%s\" yet: %s", r->to.label,
                member_text(p->message, "title"), result->cause);
    if (p->stored)
        store_outbox_note_failure(c->outbox, member_text(p->message, "id"), r->to.key,
                                  result->cause);
    backlog_note_failure(&r->backlog, r->position, now_s(c), result->retry_after_s);
}

static void on_attempted(void *context, const attempt_result *result)
{
    route *r = context;
    const parcel *p = &r->backlog.parcels.items[r->position];
    r->attempt = NULL;
    r->gone = result->outcome == ATTEMPT_GONE;
    if (result->outcome == ATTEMPT_DELIVERED) {
        if (p->failures)
            log_say(r->courier->log, "%s: delivered \"%s\" at try %d", r->to.label,
                    member_text(p->message, "title"), p->failures + 1);
        remove_parcel(r, r->position);
    } else if (result->outcome == ATTEMPT_FAILED) {
        note_failure(r, result);
    } else {
        give_up(r, r->position, result->cause);
    }
    wake_in(r->courier, 0);
}

/* Returns when the route next needs attention. */
static double advance_route(route *r)
{
    courier *c = r->courier;
    if (r->attempt)
        return INFINITY;
    if (r->gone)
        give_up_all(r, "the webhook no longer exists");
    while (r->backlog.parcels.count > BACKLOG_MOST)
        give_up(r, 0, "too many are waiting");
    double due_s;
    int next = backlog_next(&r->backlog, now_s(c), &due_s);
    if (due_s > now_s(c))
        return due_s;
    r->position = (size_t)next;
    r->attempt =
        attempt_start(c->network, &r->to, r->backlog.parcels.items[next].message, on_attempted, r);
    return INFINITY;
}

static void take_adopted(courier *c)
{
    outbox_rows rows;
    if (!store_outbox_take_adopted(c->outbox, &rows))
        return;
    c->adopting = false;
    PL_EACH (row, rows) {
        route *r = find_route(c, row->receiver);
        json_t *message = json_loads(row->body, 0, NULL);
        double age_s = fmax(0, (double)time(NULL) - row->created_at);
        if (r && message)
            backlog_add(&r->backlog, message, now_s(c) - age_s, true);
        json_decref(message);
    }
    outbox_rows_clear(&rows);
}

static void begin_round(courier *c)
{
    pl_strings keys = { 0 };
    PL_EACH (r, c->routes) {
        pl_strings_add(&keys, (*r)->to.key);
        reminders_repeat(&(*r)->reminders, &(*r)->backlog, now_s(c));
    }
    store_outbox_adopt(c->outbox, &keys, (double)time(NULL));
    pl_strings_clear(&keys);
    c->adopting = true;
    c->next_round_s = now_s(c) + REMINDER_PERIOD_S;
}

static void stop_trying(route *r)
{
    if (r->attempt)
        r->attempt->cancel(r->attempt);
    r->attempt = NULL;
}

static void leave_loop(courier *c)
{
    PL_EACH (r, c->routes) {
        stop_trying(*r);
        size_t stored = 0;
        PL_EACH (p, (*r)->backlog.parcels)
            stored += p->stored;
        if (stored)
            log_say(c->log, "%s: %zu left in the outbox, for the next run with this receiver",
                    (*r)->to.label, stored);
    }
    c->closed = true;
    transfers_close(c->network);
    uv_close((uv_handle_t *)&c->timer, NULL);
}

static void on_timer(uv_timer_t *timer)
{
    courier *c = timer->data;
    if (c->adopting)
        take_adopted(c);
    if (!c->adopting && now_s(c) >= c->next_round_s)
        begin_round(c);
    bool done = isfinite(c->deadline_s) && !c->adopting && !courier_waiting(c);
    if (done || now_s(c) >= c->deadline_s) {
        leave_loop(c);
        return;
    }
    double next_s = fmin(c->deadline_s, c->adopting ? now_s(c) + ADOPTION_POLL_S : c->next_round_s);
    PL_EACH (r, c->routes)
        next_s = fmin(next_s, advance_route(*r));
    if (isfinite(c->deadline_s) && !courier_waiting(c))
        next_s = fmin(next_s, now_s(c) + ADOPTION_POLL_S);
    if (isfinite(next_s))
        wake_in(c, next_s - now_s(c));
}

courier *courier_open(uv_loop_t *loop, store_writer *writer, logger log)
{
    courier *c = PL_NEW(courier);
    *c = (courier){ .timer.data = c,
                    .log = log,
                    .writer = writer,
                    .network = transfers_open(loop),
                    .next_round_s = INFINITY,
                    .deadline_s = INFINITY };
    uv_timer_init(loop, &c->timer);
    return c;
}

static void free_route(route *r)
{
    receiver_clear(&r->to);
    backlog_clear(&r->backlog);
    reminders_clear(&r->reminders);
    free(r);
}

/* Takes the receiver, whose password may be newer than the route's. */
static void want_route(courier *c, receiver *to)
{
    route *r = find_route(c, to->key);
    if (!r) {
        r = PL_NEW(route);
        r->courier = c;
        PL_PUSH(c->routes, r);
    }
    receiver_clear(&r->to);
    r->to = *to;
    r->wanted = true;
    r->gone = false;
    *to = (receiver){ 0 };
}

void courier_serve(courier *c, const alert_settings *const *settings, size_t count)
{
    PL_EACH (r, c->routes)
        (*r)->wanted = false;
    for (size_t i = 0; i < count; i++) {
        receiver_list receivers = receivers_of(settings[i]);
        PL_EACH (to, receivers)
            want_route(c, to);
        receivers_clear(&receivers);
    }
    for (size_t i = c->routes.count; i--;) {
        route *r = c->routes.items[i];
        if (r->wanted)
            continue;
        stop_trying(r);
        give_up_all(r, "it is no longer a receiver");
        free_route(r);
        c->routes.items[i] = c->routes.items[--c->routes.count];
    }
    if (!c->routes.count)
        return;
    if (!c->outbox)
        c->outbox = store_outbox_open(c->writer);
    c->next_round_s = now_s(c);
    wake_in(c, 0);
}

static void enqueue(route *r, json_t *message)
{
    courier *c = r->courier;
    if (r->to.kind == RECEIVER_ALERTMANAGER) {
        if (message_is(message, "digest"))
            return;
        reminders_note(&r->reminders, message, now_s(c));
    }
    outbox_row row = { (char *)member_text(message, "id"), r->to.key, payload_plain(message),
                       (double)time(NULL) };
    store_outbox_add(c->outbox, &row);
    free(row.body);
    backlog_add(&r->backlog, message, now_s(c), true);
    wake_in(c, 0);
}

void courier_send(courier *c, const alert_settings *to, json_t *message)
{
    receiver_list receivers = receivers_of(to);
    PL_EACH (named, receivers) {
        route *r = find_route(c, named->key);
        if (r)
            enqueue(r, message);
    }
    receivers_clear(&receivers);
    json_decref(message);
}

void courier_end_run(courier *c, int64_t run_id)
{
    PL_EACH (r, c->routes)
        reminders_end_run(&(*r)->reminders, run_id);
}

size_t courier_waiting(const courier *c)
{
    size_t count = 0;
    PL_EACH (r, c->routes)
        count += (*r)->backlog.parcels.count;
    return count;
}

void courier_drain(courier *c, double wait_s)
{
    if (c->closed)
        return;
    c->deadline_s = fmin(c->deadline_s, now_s(c) + wait_s);
    PL_EACH (r, c->routes)
        backlog_hurry(&(*r)->backlog, now_s(c));
    wake_in(c, 0);
}

void courier_free(courier *c)
{
    PL_EACH (r, c->routes)
        free_route(*r);
    if (c->outbox)
        store_outbox_close(c->outbox);
    free(c->routes.items);
    free(c);
}
