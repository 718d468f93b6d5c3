/* The read-only dashboard and /metrics. Requests are served on threads of their own, so a slow
 * page never holds up the loop. */
#pragma once

#include "config/service_settings.h"
#include "daemon/control/service_status.h"

typedef struct web_server web_server;

typedef struct {
    uv_loop_t *loop;
    const web_settings *settings; /* copied, as is db_path */
    const char *db_path;
    service_status (*status)(void *context); /* called on the loop */
    void *context;
} web_setup;

web_server *web_open(const web_setup *setup, pl_error *err);
const char *web_url(const web_server *web);
/* Waits for the pages that are being made. The loop frees the server later. Accepts NULL. */
void web_close(web_server *web);
