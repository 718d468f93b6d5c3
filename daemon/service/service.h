/* What surrounds the sessions of one plateau process, be it `run`, `watch` or the daemon: alert
 * delivery, the work queue, the control socket and the dashboard. */
#pragma once

#include "config/service_settings.h"
#include "daemon/alerts/dispatcher.h"
#include "daemon/control/service_status.h"
#include "daemon/session/session.h"

typedef struct service service;

typedef struct {
    uv_loop_t *loop;
    store_writer *writer;
    logger log;
    /* Adds the daemon's own state to a status; or NULL. */
    void (*describe)(void *context, service_status *status);
    void *context;
} service_setup;

/* A service that cannot make its control socket says so, and does without. */
service *service_open(const service_setup *setup);
/* Starts, moves or ends the dashboard. After a failure it is as it was. */
bool service_serve_web(service *svc, const web_settings *settings, pl_error *err);
dispatcher *service_dispatcher(service *svc);
/* For all that loads a whole run, so that only one is in memory at a time. */
work_queue *service_work_queue(service *svc);

/* As session_start, on the service's loop, writer and queue. alerts is borrowed until the session
 * has ended, and the dispatcher must be serving it. */
session *service_start_session(service *svc, const session_setup *setup,
                               const alert_settings *alerts, pl_error *err);

/* Once no session is left: delivers alerts for up to wait_s, then leaves the loop. It may be called
 * again with a shorter time. */
void service_close(service *svc, double wait_s);
/* Once the loop has ended, and before the writer is closed. */
void service_free(service *svc);
