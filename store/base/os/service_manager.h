/* Requests to stop or to reload, from a terminal or from the system's service manager, and our
 * state for that manager. None of this keeps the loop alive. */
#pragma once

#include <uv.h>

typedef struct service_manager service_manager;

typedef struct {
    void *context;
    void (*stop)(void *context);
    /* NULL for a run in the foreground, which outlasts its terminal and reports to nobody. */
    void (*reload)(void *context);
} service_manager_listener;

typedef enum {
    DAEMON_READY,
    DAEMON_RELOADING,
    DAEMON_RELOAD_REFUSED,
    DAEMON_STOPPING
} daemon_state;

service_manager *service_manager_open(uv_loop_t *loop, service_manager_listener listener);
void service_manager_report(daemon_state state);
void service_manager_close(service_manager *manager); /* the loop frees it later */
