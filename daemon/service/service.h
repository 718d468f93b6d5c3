/* What surrounds the sessions of one plateau process, be it `run`, `watch` or the daemon: alert
 * delivery, the control socket and the dashboard. */
#pragma once

#include "config/service_settings.h"
#include "daemon/alerts/dispatcher.h"
#include "daemon/session/session.h"

typedef struct host host;

typedef struct {
    uv_loop_t *loop;
    store_writer *writer;
    logger log;
    /* Adds the daemon's own state to a status; or NULL. */
    void (*describe)(void *context, json_t *status);
    void *context;
} host_setup;

/* A host that cannot make its control socket says so, and does without. */
host *host_open(const host_setup *setup);
/* Starts, moves or ends the dashboard. After a failure it is as it was. */
bool host_serve_web(host *h, const web_settings *settings, pl_error *err);
courier *host_courier(host *h);

/* As session_start, on the host's loop and writer. alerts is borrowed until the session has ended,
 * and the courier must be serving it. */
session *host_start(host *h, const session_setup *setup, const alert_settings *alerts,
                    pl_error *err);

/* Once no session is left: delivers alerts for up to wait_s, then leaves the loop. It may be called
 * again with a shorter time. */
void host_close(host *h, double wait_s);
/* Once the loop has ended, and before the writer is closed. */
void host_free(host *h);
