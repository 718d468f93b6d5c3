#include "daemon/service/internal.h"

#include <string.h>
#include <time.h>

/* A run gets its id at its first commit. If that fails, its alerts go without one. */
enum { ID_POLL_MS = 100 };
#define ID_PATIENCE_S 3.0

host *host_open(const host_setup *setup)
{
    host *h = PL_NEW(host);
    h->setup = *setup;
    h->courier = courier_open(setup->loop, setup->writer, setup->log);
    uv_timer_init(setup->loop, &h->unsent_timer);
    h->unsent_timer.data = h;
    pl_error err;
    h->control =
        control_open(setup->loop, store_writer_path(setup->writer), host_take_call, h, &err);
    if (!h->control)
        log_say(setup->log, "status, snapshot, mark and stop will not work: %s", err.message);
    return h;
}

static bool open_web(host *h, const web_settings *settings, pl_error *err)
{
    if (settings->address.ss_family == AF_UNSPEC)
        return true;
    h->web = web_open(&(web_setup){ .loop = h->setup.loop,
                                    .settings = settings,
                                    .db_path = store_writer_path(h->setup.writer),
                                    .status = host_status,
                                    .context = h },
                      err);
    if (h->web)
        log_say(h->setup.log, "the dashboard is at %s", web_url(h->web));
    return h->web != NULL;
}

static void close_web(host *h)
{
    web_close(h->web);
    h->web = NULL;
}

bool host_serve_web(host *h, const web_settings *settings, pl_error *err)
{
    if (web_settings_equal(&h->web_settings, settings))
        return true;
    close_web(h);
    if (!open_web(h, settings, err)) {
        open_web(h, &h->web_settings, &(pl_error){ 0 });
        return false;
    }
    web_settings_clear(&h->web_settings);
    h->web_settings = web_settings_copy(settings);
    return true;
}

courier *host_courier(host *h)
{
    return h->courier;
}

static void send_unsent(hosted_run *run)
{
    const pl_run *state = session_status_now(run->session).run;
    PL_EACH (alert, run->unsent)
        courier_send(run->host->courier, run->alerts,
                     message_of_alert(state, alert, (double)time(NULL)));
    pl_alerts_clear(&run->unsent);
}

static void send_those_ready(uv_timer_t *timer)
{
    host *h = timer->data;
    PL_EACH (run, h->runs) {
        if (!(*run)->unsent.count)
            continue;
        const pl_run *state = session_status_now((*run)->session).run;
        if (state->id || state->duration_s > ID_PATIENCE_S)
            send_unsent(*run);
        else
            uv_timer_start(timer, send_those_ready, ID_POLL_MS, 0);
    }
}

static bool is_same_condition(const pl_alert *a, const pl_alert *b)
{
    return a->kind == b->kind && !strcmp(a->series ? a->series : "", b->series ? b->series : "");
}

static void track_firing(pl_alerts *firing, const pl_alert *alert)
{
    for (size_t i = firing->count; i--;)
        if (is_same_condition(&firing->items[i], alert)) {
            pl_alert_clear(&firing->items[i]);
            firing->items[i] = firing->items[--firing->count];
        }
    if (alert->firing)
        PL_PUSH(*firing, pl_alert_copy(alert));
}

static void on_alert(void *context, session *s, const pl_alert *alert)
{
    hosted_run *run = context;
    track_firing(&run->firing, alert);
    PL_PUSH(run->unsent, pl_alert_copy(alert));
    send_those_ready(&run->host->unsent_timer);
    if (run->listener.alert)
        run->listener.alert(run->listener.context, s, alert);
}

static void on_snapshot_taken(void *context, session *s, const char *label)
{
    (void)s;
    host_note_snapshot(context, label);
}

static void on_ended(void *context, session *s)
{
    hosted_run *run = context;
    host *h = run->host;
    send_unsent(run);
    courier_end_run(h->courier, session_status_now(s).run->id);
    host_answer_for_ended(run);
    for (size_t i = h->runs.count; i--;)
        if (h->runs.items[i] == run)
            h->runs.items[i] = h->runs.items[--h->runs.count];
    session_listener listener = run->listener;
    pl_alerts_clear(&run->firing);
    free(run);
    listener.ended(listener.context, s);
}

session *host_start(host *h, const session_setup *setup, const alert_settings *alerts,
                    pl_error *err)
{
    hosted_run *run = PL_NEW(hosted_run);
    *run = (hosted_run){ .host = h, .listener = setup->listener, .alerts = alerts };
    session_setup own = *setup;
    own.loop = h->setup.loop;
    own.writer = h->setup.writer;
    own.listener = (session_listener){
        .context = run, .alert = on_alert, .snapshot_taken = on_snapshot_taken, .ended = on_ended
    };
    session *s = run->session = session_start(&own, err);
    if (s)
        PL_PUSH(h->runs, run);
    else
        free(run);
    return s;
}

void host_close(host *h, double wait_s)
{
    courier_drain(h->courier, wait_s);
    if (h->closing)
        return;
    h->closing = true;
    close_web(h);
    host_end_calls(h);
    uv_close((uv_handle_t *)&h->unsent_timer, NULL);
}

void host_free(host *h)
{
    courier_free(h->courier);
    web_settings_clear(&h->web_settings);
    free(h->runs.items);
    free(h);
}
