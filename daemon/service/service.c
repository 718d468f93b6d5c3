#include <time.h>

#include "daemon/service/service_internal.h"

/* A run gets its id at its first commit. If that fails, its alerts go without one. */
enum { ID_POLL_MS = 100 };
#define ID_TIMEOUT_S 3.0

service *service_open(const service_setup *setup)
{
    service *svc = PL_NEW(service);
    svc->setup = *setup;
    svc->dispatcher = dispatcher_open(setup->loop, setup->writer, setup->log);
    svc->queue = work_queue_open(setup->loop, true);
    uv_timer_init(setup->loop, &svc->unsent_timer);
    svc->unsent_timer.data = svc;
    pl_error err;
    svc->control = control_open(setup->loop, store_writer_path(setup->writer), service_take_request,
                                svc, &err);
    if (!svc->control)
        log_printf(setup->log, "status, snapshot, mark and stop will not work: %s", err.message);
    return svc;
}

static bool open_web(service *svc, const web_settings *settings, pl_error *err)
{
    if (!*settings->ip)
        return true;
    svc->web = web_open(&(web_setup){ .loop = svc->setup.loop,
                                      .settings = settings,
                                      .db_path = store_writer_path(svc->setup.writer),
                                      .status = service_status_now,
                                      .context = svc },
                        err);
    if (svc->web)
        log_printf(svc->setup.log, "the dashboard is at %s", web_url(svc->web));
    return svc->web != NULL;
}

static void close_web(service *svc)
{
    web_close(svc->web);
    svc->web = NULL;
}

bool service_serve_web(service *svc, const web_settings *settings, pl_error *err)
{
    if (web_settings_equal(&svc->web_settings, settings))
        return true;
    close_web(svc);
    if (!open_web(svc, settings, err)) {
        open_web(svc, &svc->web_settings, &(pl_error){ 0 });
        return false;
    }
    web_settings_clear(&svc->web_settings);
    svc->web_settings = web_settings_copy(settings);
    return true;
}

dispatcher *service_dispatcher(service *svc)
{
    return svc->dispatcher;
}

work_queue *service_work_queue(service *svc)
{
    return svc->queue;
}

service_status service_status_now(void *context)
{
    service *svc = context;
    service_status status = { .undelivered = dispatcher_waiting(svc->dispatcher) };
    PL_EACH (run, svc->runs)
        PL_PUSH(status.runs, session_status((*run)->session));
    if (svc->setup.describe)
        svc->setup.describe(svc->setup.context, &status);
    return status;
}

static void send_unsent(service_run *run)
{
    const pl_run *state = session_run(run->session);
    PL_EACH (alert, run->unsent)
        dispatcher_send(run->service->dispatcher, run->alerts,
                        message_of_alert(state, alert, (double)time(NULL)));
    pl_alerts_clear(&run->unsent);
}

static void send_those_ready(uv_timer_t *timer)
{
    service *svc = timer->data;
    PL_EACH (run, svc->runs) {
        if (!(*run)->unsent.count)
            continue;
        const pl_run *state = session_run((*run)->session);
        if (state->id || state->duration_s > ID_TIMEOUT_S)
            send_unsent(*run);
        else
            uv_timer_start(timer, send_those_ready, ID_POLL_MS, 0);
    }
}

static void on_alert(void *context, const pl_alert *alert)
{
    service_run *run = context;
    PL_PUSH(run->unsent, pl_alert_copy(alert));
    send_those_ready(&run->service->unsent_timer);
    if (run->listener.alert)
        run->listener.alert(run->listener.context, alert);
}

static void on_snapshot_taken(void *context, const char *label)
{
    service_note_snapshot(context, label);
}

static void on_ended(void *context)
{
    PL_AUTO service_run *run = context;
    service *svc = run->service;
    send_unsent(run);
    dispatcher_end_run(svc->dispatcher, session_run(run->session)->id);
    service_answer_for_ended(run);
    PL_REMOVE(svc->runs, run);
    session_listener listener = run->listener;
    listener.ended(listener.context);
}

session *service_start_session(service *svc, const session_setup *setup,
                               const alert_settings *alerts, pl_error *err)
{
    service_run *run = PL_NEW(service_run);
    *run = (service_run){ .service = svc, .listener = setup->listener, .alerts = alerts };
    session_setup own = *setup;
    own.loop = svc->setup.loop;
    own.writer = svc->setup.writer;
    own.analyses = svc->queue;
    own.listener = (session_listener){
        .context = run, .alert = on_alert, .snapshot_taken = on_snapshot_taken, .ended = on_ended
    };
    session *s = run->session = session_start(&own, err);
    if (s)
        PL_PUSH(svc->runs, run);
    else
        free(run);
    return s;
}

void service_close(service *svc, double wait_s)
{
    dispatcher_drain(svc->dispatcher, wait_s);
    if (svc->closing)
        return;
    svc->closing = true;
    close_web(svc);
    service_end_requests(svc);
    uv_close((uv_handle_t *)&svc->unsent_timer, NULL);
}

void service_free(service *svc)
{
    work_queue_close(svc->queue);
    dispatcher_free(svc->dispatcher);
    web_settings_clear(&svc->web_settings);
    free(svc->runs.items);
    free(svc);
}
